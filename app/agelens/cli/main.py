"""The `agelens` command."""

import pkgutil
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import cast

import typer

from agelens.cli import commands
from agelens.errors import UserError

app = typer.Typer(
    help="Measure how old faces look.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, secrets among them
    rich_markup_mode=None,  # plain help appears in half the time
)
for found in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    app.add_typer(import_module(found.name).app)


def main() -> None:
    # Results hold users' text, which the code page of a redirect on Windows may lack.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    try:
        app()
    except (UserError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)

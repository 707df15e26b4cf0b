"""Backing up and restoring the whole installation."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Save everything to one file, as of one moment. Rating may go on meanwhile."""
    from agelens.cli import context
    from agelens.services import audit
    from agelens.services.backups.backup import back_up

    with context.database() as db, context.progress_bar() as progress:
        held = back_up(db, file, overwrite=force, actor=audit.COMMAND_LINE, progress=progress)
    context.say(f"Saved {file} ({held}). It is not encrypted, so keep it private.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    force: Annotated[
        bool, typer.Option("--force", help="Replace everything that the installation holds.")
    ] = False,
) -> None:
    """Verify a backup and put it in place, on SQLite or PostgreSQL. Stop the server first."""
    from agelens.cli import context
    from agelens.services import audit
    from agelens.services.backups.restore import restore

    config = context.load_config()
    with context.progress_bar() as progress:
        held = restore(config, file, overwrite=force, actor=audit.COMMAND_LINE, progress=progress)
    context.say(f"Restored {file} ({held}). Whatever was erased since must be erased again.")

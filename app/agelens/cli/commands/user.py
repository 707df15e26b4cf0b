"""Accounts."""

import sys
from typing import Annotated, Literal

import typer

app = typer.Typer()
user_app = typer.Typer(no_args_is_help=True)
app.add_typer(user_app, name="user", help="Manage accounts, passwords and API tokens.")


def _new_password() -> str:
    """Never an argument, which other users of the machine could read."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")


@user_app.command()
def add(
    name: str,
    role: Literal["admin", "researcher", "annotator"] = "researcher",
    study: Annotated[list[str] | None, typer.Option(help="Give access to this study.")] = None,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from agelens.cli import context
    from agelens.services import accounts, passwords, studies
    from agelens.services.audit import COMMAND_LINE

    hashed = passwords.hash_password(_new_password())
    with context.database() as db, db.write() as session:
        user = accounts.create(
            session, name=name, role=role, password_hash=hashed, actor=COMMAND_LINE
        )
        if study:
            ids = [studies.named(session, each).id for each in study]
            accounts.set_studies(session, user.id, ids, actor=COMMAND_LINE)


@user_app.command()
def password(name: str) -> None:
    """Set a user's password, which ends their sessions and API tokens."""
    from agelens.cli import context
    from agelens.services import accounts, passwords
    from agelens.services.audit import COMMAND_LINE

    hashed = passwords.hash_password(_new_password())
    with context.database() as db, db.write() as session:
        accounts.set_password(session, accounts.named(session, name).id, hashed, actor=COMMAND_LINE)


@user_app.command()
def token(name: str, label: str = "command line") -> None:
    """Print a new API token for a user."""
    from agelens.cli import context
    from agelens.services import accounts, credentials

    with context.database() as db, db.write() as session:
        secret = credentials.create_api_token(session, accounts.named(session, name), label)
    typer.echo(secret)


@user_app.command()
def remove(name: str) -> None:
    """Remove a user. Ratings that they gave stay."""
    from agelens.cli import context
    from agelens.services import accounts
    from agelens.services.audit import COMMAND_LINE

    with context.database() as db, db.write() as session:
        accounts.remove(session, accounts.named(session, name).id, actor=COMMAND_LINE)


@user_app.command("list")
def list_users() -> None:
    """Print each user's name and role."""
    from agelens.cli import context
    from agelens.services import accounts

    with context.database() as db, db.read() as session:
        for user in accounts.everyone(session):
            typer.echo(f"{user.name}\t{user.role}")

"""What commands share. Importing this is slow, so commands do it once they run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar

from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.db.tables import Study
from agelens.errors import InvalidInput
from agelens.services import studies
from agelens.services.progress import Progress
from agelens.services.validation import describe

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    """Messages go to standard error, which leaves standard output to results."""
    _console.print(message)


def load_config() -> Config:
    os.umask(0o077)  # faces are personal data, and so is whatever is made from them
    try:
        return Config()
    except ValidationError as error:
        raise InvalidInput(f"Check the AGELENS_* settings. {describe(error.errors())}") from None


@contextmanager
def database() -> Iterator[Database]:
    db = open_database(load_config())
    try:
        yield db
    finally:
        db.close()


@contextmanager
def open_study(name: str) -> Iterator[tuple[Database, Study]]:
    with database() as db:
        with db.read() as session:
            study = studies.named(session, name)
        yield db, study


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and elsewhere a line for each tenth of the work."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    live = _console.is_terminal
    with Bar(*columns, console=_console, transient=True, disable=not live) as bar:
        task = bar.add_task("", total=1)
        last_tenth = -1

        def report(fraction: float, step: str) -> None:
            nonlocal last_tenth
            bar.update(task, completed=fraction, description=step)
            if not live and int(fraction * 10) != last_tenth:
                last_tenth = int(fraction * 10)
                say(f"{fraction:4.0%} {step}")

        yield report


def finish_work(db: Database, study_id: int) -> None:
    """Do now what a worker would do next, so that a command needs no server."""
    from agelens.jobs.inline import finish

    with progress_bar() as progress:
        finish(db, study_id, progress=progress)

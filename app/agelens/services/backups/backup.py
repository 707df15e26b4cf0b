"""Taking a backup: one snapshot, which keeps no rater waiting."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL

from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.db.tables import RATED, Face, Study, Trial, User
from agelens.errors import Conflict, Unavailable
from agelens.files import written_whole
from agelens.services import audit
from agelens.services.backups import copying, seal
from agelens.services.erasure.preview import BACKUP_TAKEN
from agelens.services.progress import Progress, silent


def back_up(
    db: Database, path: Path, *, overwrite: bool = False, actor: str, progress: Progress = silent
) -> str:
    """Returns what the backup holds, in words."""
    if db.is_sqlite and path.resolve() == db.path.resolve():
        raise Conflict(f"{path} is the database itself. Choose another name.")
    if path.exists() and not overwrite:
        raise Conflict(f"{path} exists. Choose another name, or add --force to replace it.")
    with written_whole(path) as partial:
        # First, so that an installation restored from this file knows of it too.
        with db.write() as session:
            audit.record(session, actor=actor, action=BACKUP_TAKEN, file=str(path.absolute()))
        if db.is_sqlite:
            progress(0, "Copying the database")
            _copy_sqlite(db.path, partial)
        with opened(partial) as copy:
            if not db.is_sqlite:
                with db.read() as source, copy.write() as target:
                    copying.copy_tables(source.connection(), target.connection(), progress)
            held = contents(copy)
        with closing(sqlite3.connect(partial)) as connection:
            # With no write-ahead log, the file can be read from a read-only disk.
            connection.execute("PRAGMA journal_mode = DELETE")
        seal.seal(partial)
    return held


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """A SQLite file of our own, brought up to this program's schema."""
    url = URL.create("sqlite", database=str(path)).render_as_string()
    with closing(open_database(Config(database_url=url))) as db:
        yield db


def contents(db: Database) -> str:
    with db.read() as session:
        counts = {
            "studies": session.query(Study).count(),
            "faces": session.query(Face).count(),
            "ratings": session.query(Trial).filter(RATED).count(),
            "accounts": session.query(User).count(),
        }
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items())


def _copy_sqlite(source: Path, target: Path) -> None:
    try:
        with closing(sqlite3.connect(source, timeout=60)) as connection:
            # Unlike a copy of its pages, this leaves out whatever lingers in free space.
            connection.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"The backup failed: {error}.") from error

"""Restoring a backup. It is verified and upgraded aside, and then swapped in whole."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import delete, text
from sqlalchemy.exc import DBAPIError

from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.db.tables import Base, Study, User, Worker
from agelens.errors import Conflict, InvalidInput, Unavailable
from agelens.services import audit
from agelens.services.backups import copying, seal
from agelens.services.backups.backup import contents, opened
from agelens.services.progress import Progress, portion, silent

_IN_USE = "Something else has this database open. Stop the server and its workers first."
_OCCUPIED = "This installation holds data. Add --force to replace all of it with the backup."
_OTHER_CLIENTS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend'
    AND pid <> pg_backend_pid()
"""

_STAGING_PREFIX = ".restoring-"


def discard_leftovers(db: Database) -> None:
    """A restore that was killed leaves its working copy of the backup behind."""
    for leftover in _staging_folder(db).glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(leftover)


def _staging_folder(db: Database) -> Path:
    return db.path.parent if db.is_sqlite else db.config.data_dir


def restore(
    config: Config, path: Path, *, overwrite: bool = False, actor: str, progress: Progress = silent
) -> str:
    """Returns what was restored, in words. Whatever fails, the installation is as it was."""
    with closing(Database(config)) as db:  # not opened: it may be damaged, or of a newer schema
        folder = _staging_folder(db)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=folder) as aside:
        staged = Path(aside, "backup.sqlite")
        progress(0, "Verifying the backup")
        _stage(path, staged)
        with opened(staged) as backup:
            with backup.write() as session:
                session.execute(delete(Worker))  # so that their jobs go to new ones at once
                audit.record(session, actor=actor, action="restored", file=str(path.absolute()))
            held = contents(backup)
            if not db.is_sqlite:
                _into_postgres(config, backup, overwrite, portion(progress, 0.2, 1))
        if db.is_sqlite:
            _into_sqlite(db.path, staged, overwrite)
    return held


def _stage(path: Path, staged: Path) -> None:
    staged.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(staged)) as copy:
            if seal.check(path):
                shutil.copyfile(path, staged)
            else:  # part of a plain database may be in its write-ahead log
                with closing(sqlite3.connect(path)) as source:
                    source.backup(copy)
            copy.execute("SELECT version_num FROM alembic_version, studies, faces, trials LIMIT 0")
            (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok" or copy.execute("PRAGMA foreign_key_check").fetchone():
                raise InvalidInput(f"{path} is damaged: its tables do not agree with each other.")
    except sqlite3.DatabaseError as error:
        raise InvalidInput(f"{path} cannot be read as an AgeLens backup: {error}.") from error


def _into_sqlite(target: Path, staged: Path, overwrite: bool) -> None:
    try:
        with closing(sqlite3.connect(target, timeout=0)) as connection:
            has_tables = connection.execute("SELECT 1 FROM sqlite_schema").fetchone()
            anything = "SELECT id FROM users UNION ALL SELECT id FROM studies LIMIT 1"
            if not overwrite and has_tables and connection.execute(anything).fetchone():
                raise Conflict(_OCCUPIED)
            connection.execute("PRAGMA journal_mode = DELETE")  # fails if another has it open
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise Conflict(_IN_USE) from error
        if not overwrite:
            raise Conflict(f"The present database is unreadable ({error}). {_OCCUPIED}") from error
    # The old database's log would corrupt the new one, and its job queue knows other jobs.
    for suffix in ("-wal", "-shm", ".jobs", ".jobs-wal", ".jobs-shm"):
        target.with_name(target.name + suffix).unlink(missing_ok=True)
    staged.replace(target)


def _into_postgres(config: Config, backup: Database, overwrite: bool, progress: Progress) -> None:
    try:
        with closing(open_database(config)) as db, backup.read() as source, db.write() as target:
            if not overwrite and (target.query(User).count() or target.query(Study).count()):
                raise Conflict(_OCCUPIED)
            if target.scalar(text(_OTHER_CLIENTS)):
                raise Conflict(_IN_USE)
            target.execute(text(f"TRUNCATE {', '.join(Base.metadata.tables)} RESTART IDENTITY"))
            copying.copy_tables(source.connection(), target.connection(), progress)
            target.execute(text("ANALYZE"))
    except DBAPIError as error:
        raise Unavailable(f"Nothing was restored: {error.orig}") from error

"""Bring a database up to this program's schema."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from agelens.assets import MIGRATIONS
from agelens.config import Config
from agelens.db.database import Database
from agelens.errors import Conflict, Unavailable

_POSTGRES_MIGRATION_LOCK = 0xA6E1E25


def open_database(config: Config) -> Database:
    db = Database(config)
    try:
        upgrade(db)
    except DBAPIError as error:
        raise Unavailable(f"Cannot open the database {db.url}: {error.orig}") from error
    return db


def known_revisions(migrations: Path = MIGRATIONS) -> list[str]:
    """Oldest first. Read from the file names, so that a routine start need not load Alembic."""
    return sorted(script.name.split("_")[0] for script in migrations.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def safety_copies(db: Database) -> list[Path]:
    """The copies of a SQLite database that were taken before upgrades."""
    if not db.is_sqlite:
        return []
    return sorted(db.path.parent.glob(f"{db.path.name}.before-upgrade-*.sqlite"))


def upgrade(db: Database, migrations: Path = MIGRATIONS) -> None:
    known = known_revisions(migrations)
    with db.engine.connect() as connection:
        if stored_revision(connection) == known[-1]:
            return
        connection.rollback()
        try:
            _lock_for_migration(db, connection)
            current = stored_revision(connection)  # another process may have been first
            if current is not None and current not in known:
                raise Conflict(
                    f"This database has schema {current}, from a newer AgeLens than this one, "
                    f"which knows up to {known[-1]}. Upgrade AgeLens; the data is untouched."
                )
            if current != known[-1]:
                if db.is_sqlite and current is not None:
                    _take_safety_copy(db.path, current)
                _run_migrations(db, connection, migrations)
            connection.commit()
        finally:
            connection.invalidate()  # it must not return to the pool with foreign keys off


def _lock_for_migration(db: Database, connection: Connection) -> None:
    if db.is_sqlite:
        # Altering a table drops and recreates it, which with foreign keys on deletes its children.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_POSTGRES_MIGRATION_LOCK})")


def _take_safety_copy(path: Path, revision: str) -> None:
    copy = path.with_name(f"{path.name}.before-upgrade-{revision}.sqlite")
    copy.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


def _run_migrations(db: Database, connection: Connection, migrations: Path) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(migrations).replace("%", "%%"))
    command.upgrade(settings, "head")
    if db.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise Conflict("The upgrade would have broken references between rows, so it was undone.")

"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session

from agelens.config import Config
from agelens.errors import InvalidInput, Unavailable

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # an acknowledged rating survives a power cut
    "fullfsync = ON",  # macOS's plain fsync stops at the drive's cache
    "foreign_keys = ON",
    "secure_delete = ON",  # erased faces do not linger in free pages
    "journal_size_limit = 67108864",
)
_PATIENCE_SECONDS = 60
_POSTGRES_DISK_FULL = "53100"


class Database:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.url = _url(config)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        # Parameters stay out of error messages, and so out of logs.
        self.engine = create_engine(
            self.url,
            hide_parameters=True,
            pool_size=8,
            max_overflow=-1 if self.is_sqlite else 16,
            pool_use_lifo=True,
            connect_args={"timeout": _PATIENCE_SECONDS}
            if self.is_sqlite
            else {"connect_timeout": 10},
        )
        if self.is_sqlite:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            event.listen(self.engine, "connect", _configure_sqlite)
        # Writers wait here: SQLite has no queue of its own, and on PostgreSQL writers that wait
        # for a row would take the connections that readers need.
        self._turn_to_write = threading.Lock() if self.is_sqlite else threading.Semaphore(8)

    @property
    def path(self) -> Path:
        """The SQLite file."""
        return Path(self.url.database or "")

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent snapshot, which never blocks a writer. Its objects outlive it."""
        with self.engine.connect() as connection:
            if not self.is_sqlite:
                connection.execution_options(isolation_level="REPEATABLE READ")
            with _session(connection) as session, connection.begin():
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN")
                yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends. Keep it short, and never nest it."""
        try:
            with self._turn_to_write, self.engine.begin() as connection:
                if self.is_sqlite:
                    _take_write_lock(connection)
                with _session(connection) as session:
                    yield session
                    session.flush()
        except OperationalError as error:
            if _is_disk_full(error.orig):
                raise Unavailable(
                    "The database's disk is full, so this was not saved. Everything saved "
                    "before is intact. Free some space and try again."
                ) from error
            raise

    def close(self) -> None:
        self.engine.dispose()


def _url(config: Config) -> URL:
    if config.database_url is None:
        return URL.create("sqlite", database=str(config.data_dir / "agelens.sqlite"))
    problem = "AGELENS_DATABASE_URL must look like postgresql://user:password@host/name"
    try:
        url = make_url(config.database_url)
    except (ArgumentError, ValueError):
        raise InvalidInput(problem) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InvalidInput(f"{problem} or sqlite:///path/to/file")
    return url


def _session(connection: Connection) -> Session:
    return Session(connection, expire_on_commit=False)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # The driver would begin only at the first write, too late for a snapshot or the write lock.
    connection.isolation_level = None
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _take_write_lock(connection: Connection) -> None:
    """Ask every millisecond: SQLite would back off to 100 ms, and miss short gaps."""
    driver: Any = connection.connection.driver_connection
    deadline = time.monotonic() + _PATIENCE_SECONDS
    driver.execute("PRAGMA busy_timeout = 1")
    try:
        while True:
            try:
                driver.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise OperationalError("BEGIN IMMEDIATE", None, error) from error
                if time.monotonic() > deadline:
                    raise Unavailable("The database is busy. Try again in a minute.") from error
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")


def _is_disk_full(error: BaseException | None) -> bool:
    return (
        getattr(error, "sqlite_errorcode", None)
        in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
        or getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
    )

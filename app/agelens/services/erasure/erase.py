"""Erasing: delete the rows at once, then clear what they left in the database's files.

The audit log records both steps, so that a worker can finish what a crash cut short.
"""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select

from agelens.clock import now
from agelens.db.database import Database
from agelens.db.migrate import safety_copies
from agelens.db.tables import AuditEntry, Base
from agelens.errors import Unavailable
from agelens.services import audit, studies
from agelens.services.backups.restore import discard_leftovers
from agelens.services.erasure import rows
from agelens.services.erasure.subjects import Request
from agelens.services.models import storage

PURGED = "erasure finished"
SECONDS_FOR_READERS = 30


@dataclass(frozen=True)
class Outcome:
    studies: list[int]  # those that have work waiting as a result
    unfinished: str | None  # why traces remain in the files for now


def erase(db: Database, request: Request, *, actor: str) -> Outcome:
    with db.write() as session:
        touched = rows.delete_subject(session, request, actor=actor)
    try:
        purge(db)
    except Unavailable as error:
        return Outcome(touched, str(error))
    return Outcome(touched, None)


def purge_if_overdue(db: Database, patience: timedelta) -> None:
    """For the worker. Within `patience`, whoever began the erasure may still be at it."""
    with db.read() as session:
        last = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(1)
        erased = session.scalar(last.where(AuditEntry.action == rows.ERASED))
        purged = session.scalar(last.where(AuditEntry.action == PURGED))
    covered = purged.detail["up_to"] if purged else 0
    if erased and erased.id > covered and erased.at <= now() - patience:
        purge(db)


def purge(db: Database) -> None:
    with db.read() as session:
        up_to = session.scalar(select(func.coalesce(func.max(AuditEntry.id), 0)))
        remaining = studies.every(session)
    for study in remaining:
        storage.sweep(db, study.id)
    try:
        for copy in safety_copies(db):
            copy.unlink(missing_ok=True)
        discard_leftovers(db)
        if db.is_sqlite:
            _rewrite_sqlite(db)
        else:
            _vacuum_postgres(db)
    except (sqlite3.OperationalError, OSError) as error:
        raise Unavailable(
            f"The data is deleted, but traces may remain in the database's files ({error}). "
            "The worker will try again, or run `agelens erase traces`."
        ) from error
    with db.write() as session:
        audit.record(session, actor=audit.SYSTEM, action=PURGED, up_to=up_to)


def _rewrite_sqlite(db: Database) -> None:
    with closing(sqlite3.connect(db.path, timeout=60, isolation_level=None)) as connection:
        # `secure_delete` zeroes a row, but not the stale copies that rebalancing a page left.
        connection.execute("VACUUM")
        # Writers wait while this waits for readers, so it asks often and briefly.
        connection.execute("PRAGMA busy_timeout = 100")
        deadline = time.monotonic() + SECONDS_FOR_READERS
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                raise TimeoutError("something is still reading the old data")
            time.sleep(0.2)


def _vacuum_postgres(db: Database) -> None:
    """ANALYZE too, as the planner's statistics hold samples of each column."""
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(Base.metadata.tables)}")

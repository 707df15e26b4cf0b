"""Limits on how often something may be tried."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.database import Database
from agelens.db.tables import Attempt
from agelens.errors import Throttled
from agelens.services.tokens import digest


class Limit(NamedTuple):
    key: str  # what is counted, and for whom; stored only as a hash
    most: int
    minutes: int


def spend(db: Database, *limits: Limit) -> None:
    """Count one attempt, in a transaction of its own so that a failed attempt counts too."""
    with db.write() as session:
        if not db.is_sqlite:  # or attempts made at once would all see room
            session.execute(select(func.pg_advisory_xact_lock(func.hashtext(limits[0].key))))
        session.execute(delete(Attempt).where(Attempt.expires_at <= now()))
        for limit in limits:
            key = digest(limit.key)
            used = session.scalar(select(func.count(Attempt.id)).where(Attempt.key == key)) or 0
            if used >= limit.most:
                wait = "a minute" if limit.minutes == 1 else f"{limit.minutes} minutes"
                raise Throttled(f"Too many attempts. Try again in {wait}.")
            session.add(Attempt(key=key, expires_at=now() + timedelta(minutes=limit.minutes)))


def refund(session: Session, *limits: Limit) -> None:
    """Take back the last attempt, where only failures are meant to count."""
    for limit in limits:
        last = select(func.max(Attempt.id)).where(Attempt.key == digest(limit.key))
        session.execute(delete(Attempt).where(Attempt.id == last.scalar_subquery()))

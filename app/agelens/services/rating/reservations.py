"""Giving reserved faces back to the queue."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, literal_column, select, update
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.tables import Face, QueueEntry, Rater, Study, Trial
from agelens.services import queue

# Written into the SQL: both databases use a partial index only if they can see that it applies.
HELD = Trial.state == literal_column("'reserved'")

_FREE_SLOTS = (
    update(QueueEntry)
    .where(QueueEntry.face_id == bindparam("face"))
    .values(taken=QueueEntry.taken - bindparam("freed"))
)


def release(session: Session, study_id: int, which: ColumnElement[bool]) -> int:
    """Expire the reservations that match, with the study locked. Returns the slots freed."""
    connection = session.connection()
    expired = connection.execute(
        update(Trial)
        .where(HELD, which)
        .values(state="expired", position=None)
        .returning(Trial.face_id, Trial.kind)
    )
    freed = Counter(face_id for face_id, kind in expired if kind == "main")
    if freed:
        connection.execute(_FREE_SLOTS, [{"face": f, "freed": n} for f, n in freed.items()])
        refund = update(Study).values(spent=Study.spent - freed.total())
        connection.execute(refund.where(Study.id == study_id))
    return freed.total()


def expire_in_study(session: Session, study_id: int) -> int:
    """Release what is held by raters who have gone quiet or been excluded, or is now excluded."""
    study = queue.lock(session, study_id)
    cutoff = now() - timedelta(minutes=study.settings.hold_minutes)
    stale = (
        select(Trial.id)
        .join(Rater, Rater.id == Trial.rater_id)
        .join(Face, Face.id == Trial.face_id)
        .where(HELD, Rater.study_id == study_id)
        .where((Rater.last_seen_at < cutoff) | Rater.excluded.is_not(None) | Face.excluded)
    )
    ids = session.scalars(stale.limit(5000)).all()
    return release(session, study_id, Trial.id.in_(ids)) if ids else 0


def studies_with_reservations(session: Session) -> Sequence[int]:
    holders = select(Rater.study_id).where(Rater.id.in_(select(Trial.rater_id).where(HELD)))
    return session.scalars(holders.distinct()).all()

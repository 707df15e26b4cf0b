"""What is queued, and why."""

from collections.abc import Sequence

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow
from agelens.db.tables import Face, QueueEntry
from agelens.services import queue
from agelens.services.paging import Page, page_of

PAGE_SIZE = 50
_WAITING = case((queue.OPEN, QueueEntry.target - QueueEntry.taken), else_=0)


def by_strategy(session: Session, study_id: int) -> Sequence[AnyRow]:
    """Rows of (strategy, faces, taken, waiting), in the order that they are rated."""
    query = select(
        QueueEntry.strategy,
        func.count().label("faces"),
        func.sum(QueueEntry.taken).label("taken"),
        func.sum(_WAITING).label("waiting"),
    )
    query = query.join(Face).where(QueueEntry.study_id == study_id).group_by(QueueEntry.strategy)
    return session.execute(query.order_by(func.min(QueueEntry.priority), QueueEntry.strategy)).all()


def entries(session: Session, study_id: int, *, page: int = 1) -> Page:
    """Those that still wait come first."""
    query = (
        select(
            QueueEntry.face_id,
            Face.name,
            QueueEntry.strategy,
            QueueEntry.reason,
            QueueEntry.taken,
            QueueEntry.target,
            case((queue.RATABLE, True), else_=False).label("ratable"),
        )
        .join(Face)
        .where(QueueEntry.study_id == study_id)
        .order_by(_WAITING == 0, QueueEntry.priority, QueueEntry.face_id)
    )
    return page_of(session, query, page, PAGE_SIZE)

"""The audit log: who signed in, exported, excluded, changed or erased what."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import AuditEntry

COMMAND_LINE = "(command line)"
SYSTEM = "(automatic)"


def record(
    session: Session, *, actor: str, action: str, study_id: int | None = None, **detail: object
) -> None:
    """`detail` holds row ids, counts and settings: the log outlives an erasure."""
    session.add(AuditEntry(actor=actor, action=action, study_id=study_id, detail=detail))


def entries(
    session: Session,
    *,
    study_id: int | None = None,
    action: str | None = None,
    before: int | None = None,
    limit: int = 100,
) -> Sequence[AuditEntry]:
    """Newest first; pass the last id seen as `before` for the next page."""
    query = select(AuditEntry).order_by(AuditEntry.id.desc()).limit(limit)
    if study_id is not None:
        query = query.where(AuditEntry.study_id == study_id)
    if action is not None:
        query = query.where(AuditEntry.action == action)
    if before is not None:
        query = query.where(AuditEntry.id < before)
    return session.scalars(query).all()

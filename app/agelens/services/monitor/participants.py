"""Which of a panel's participants to pay at once, and whose answers to look at first."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow
from agelens.db.tables import Rater, RaterStatistics
from agelens.services.analysis import stored
from agelens.services.monitor.lists import FLAGGED

GROUPS = ("approve", "review", "waiting", "unfinished", "no_work", "screened_out", "no_consent")


def by_group(session: Session, study_id: int) -> dict[str, list[str]]:
    """Participant ids under each of GROUPS, in the order of arrival."""
    summary = stored.get(session, study_id, "summary")
    rows = session.execute(
        select(
            Rater.participant_id,
            Rater.outcome,
            Rater.excluded,
            Rater.trusted,
            Rater.finished_at,
            FLAGGED.label("flagged"),
        )
        .outerjoin(RaterStatistics)
        .where(Rater.study_id == study_id, Rater.source == "link")
        .where(Rater.participant_id.is_not(None))
        .order_by(Rater.id)
    )
    groups: dict[str, list[str]] = {group: [] for group in GROUPS}
    for row in rows:
        groups[_group(row, summary)].append(row.participant_id)
    return groups


def _group(rater: AnyRow, summary: stored.Stored) -> str:
    if rater.excluded or (rater.flagged and not rater.trusted):
        return "review"
    if rater.outcome != "completed":
        return rater.outcome or "unfinished"
    # Nobody is approved before the screening has seen their last answer.
    read_at, finished_at = summary.computed_at, rater.finished_at
    screened = summary.current or (read_at and finished_at and finished_at <= read_at)
    return "approve" if screened else "waiting"

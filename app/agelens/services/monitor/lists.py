"""The monitor's paged lists: raters, their ratings, likely slips and unratable faces."""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Text, cast, func, select, true
from sqlalchemy.orm import Session

from agelens.db.rows import AnySelect
from agelens.db.tables import RATED, Face, FaceStatistics, QueueEntry, Rater, RaterStatistics, Trial
from agelens.services import queue
from agelens.services.analysis import stored
from agelens.services.paging import Page, page_of

PAGE_SIZE = 50

# PostgreSQL cannot compare JSON, but both databases can compare its text.
FLAGGED = func.coalesce(cast(RaterStatistics.flags, Text), "{}") != "{}"

RaterList = Literal["all", "flagged", "excluded"]
_RATER_LISTS: dict[RaterList, ColumnElement[bool]] = {
    "all": true(),
    "flagged": FLAGGED | Rater.excluded.is_not(None),
    "excluded": Rater.excluded.is_not(None),
}


def raters(
    session: Session, study_id: int, *, show: RaterList = "all", search: str = "", page: int = 1
) -> Page:
    """Rows of (Rater, RaterStatistics or None), newest first."""
    query = (
        select(Rater, RaterStatistics)
        .outerjoin(RaterStatistics)
        .where(Rater.study_id == study_id, _RATER_LISTS[show])
        .order_by(Rater.id.desc())
    )
    if search:
        query = query.where(
            Rater.participant_id.icontains(search, autoescape=True)
            | (cast(Rater.id, Text) == search.removeprefix("r"))
        )
    return page_of(session, query, page, PAGE_SIZE)


def ratings_of(session: Session, rater_id: int, *, page: int = 1) -> Page:
    theirs = _ratings().where(Trial.rater_id == rater_id).order_by(Trial.position, Trial.id)
    return page_of(session, theirs, page, PAGE_SIZE)


def excluded_ratings(session: Session, study_id: int, *, page: int = 1) -> Page:
    """Those left out one by one, here or in the table that they came from."""
    singly = (Trial.study_id == study_id) & Trial.excluded.in_(("admin", "import"))
    singly &= Trial.excluded.is_not(None)  # so that the partial index is seen to apply
    return page_of(session, _ratings().where(singly).order_by(Trial.id.desc()), page, PAGE_SIZE)


def slips(session: Session, study_id: int) -> tuple[int, list[tuple[Any, int]]]:
    """How many the last analysis found, and the wildest as (rating's row, age probably meant)."""
    found = stored.get(session, study_id, "slips").value or {"count": 0, "ratings": []}
    ids = [slip["id"] for slip in found["ratings"]]
    rows = {row.Trial.id: row for row in session.execute(_ratings().where(Trial.id.in_(ids)))}
    # Since the analysis, a rating may have been amended or erased.
    standing = [
        s for s in found["ratings"] if s["id"] in rows and rows[s["id"]].Trial.age == s["age"]
    ]
    return found["count"], [(rows[slip["id"]], slip["meant"]) for slip in standing]


def unratable_faces(session: Session, study_id: int, *, page: int = 1) -> Page:
    """Faces that a rater answered "can't tell / not a face" to, the most reported first."""
    query = (
        select(
            Face.id,
            Face.name,
            Face.excluded,
            QueueEntry.skips,
            func.coalesce(FaceStatistics.n_ratings, 0).label("n_ratings"),
            (~queue.RATABLE).label("set_aside"),
        )
        .join(QueueEntry)
        .outerjoin(FaceStatistics)
        .where(QueueEntry.study_id == study_id, QueueEntry.skips > 0)
        .order_by(QueueEntry.skips.desc(), Face.id)
    )
    return page_of(session, query, page, PAGE_SIZE)


def _ratings() -> AnySelect:
    return (
        select(Trial, Face.name, Face.check_age, FaceStatistics.perceived_age)
        .join(Face, Face.id == Trial.face_id)
        .outerjoin(FaceStatistics)
        .where(RATED)
    )

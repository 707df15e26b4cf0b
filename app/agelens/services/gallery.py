"""A study's faces with their figures: sorted, filtered and a page at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow, AnySelect
from agelens.db.tables import COUNTED, Face, FaceName, FaceStatistics, Prediction, QueueEntry, Trial
from agelens.services import queue
from agelens.services.analysis import stored
from agelens.services.paging import Page, page_of
from agelens.terms import MAX_AGE, MIN_AGE

PAGE_SIZE = 48
MOST_CONDITIONS = 50

_AGE = func.coalesce(FaceStatistics.perceived_age, Prediction.age)
_N_RATINGS = func.coalesce(FaceStatistics.n_ratings, 0)
_ERROR = Prediction.out_of_fold - FaceStatistics.perceived_age
_GAP = FaceStatistics.perceived_age - Face.real_age

Sort = Literal["added", "name", "age", "predicted", "sd", "ratings", "error", "gap"]
_SORTS: dict[Sort, Any] = {
    "added": Face.id,
    "name": Face.name,
    "age": _AGE,
    "predicted": Prediction.age,
    "sd": FaceStatistics.sd,
    "ratings": _N_RATINGS,
    "error": func.abs(_ERROR),
    "gap": _GAP,
}
Show = Literal["all", "rated", "unrated", "queued", "unusual", "no-face", "excluded"]
_LISTS: dict[Show, ColumnElement[bool]] = {
    "all": true(),
    "rated": _N_RATINGS > 0,
    "unrated": (_N_RATINGS == 0) & ~Face.excluded,
    "queued": select(QueueEntry).where(QueueEntry.face_id == Face.id, queue.OPEN).exists(),
    "unusual": Prediction.unusual.is_(True),
    "no-face": ~Face.face_found,
    "excluded": Face.excluded.is_(True),
}

_Text = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
_Age = Annotated[
    Annotated[float, Field(ge=MIN_AGE, le=MAX_AGE)] | None,
    BeforeValidator(lambda typed: None if typed == "" else typed),
]


class Filters(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    search: _Text = ""
    show: Show = "all"
    condition: _Text = ""
    youngest: _Age = None
    oldest: _Age = None
    sort: Sort = "added"
    order: Literal["up", "down"] = "up"
    page: int = 1


def find(session: Session, study_id: int, filters: Filters) -> Page:
    """Faces that lack the figure to sort by come last, in either direction."""
    query = _faces(session, study_id).where(_LISTS[filters.show])
    if filters.search:
        text = normalize("NFC", filters.search)
        named = select(FaceName.face_id).where(
            FaceName.study_id == study_id, FaceName.name.icontains(text, autoescape=True)
        )
        query = query.where(Face.id.in_(named) | Face.person.icontains(text, autoescape=True))
    if filters.condition:
        query = query.where(Face.condition == filters.condition)
    if filters.youngest is not None:
        query = query.where(filters.youngest <= _AGE)
    if filters.oldest is not None:
        query = query.where(filters.oldest + 1 > _AGE)  # someone of 30.6 is still thirty
    key = _SORTS[filters.sort]
    order = key.asc() if filters.order == "up" else key.desc()
    return page_of(session, query.order_by(order.nulls_last(), Face.id), filters.page, PAGE_SIZE)


def by_ids(session: Session, study_id: int, face_ids: Sequence[int]) -> list[AnyRow]:
    """A few faces, in the order given, but for any that has been erased."""
    rows = session.execute(_faces(session, study_id).where(Face.id.in_(face_ids)))
    return sorted(rows, key=lambda row: face_ids.index(row.id))


def guesses(session: Session, face_ids: Sequence[int]) -> dict[int, list[tuple[float, int]]]:
    """For each of a few faces, the ages that count and how often each was given."""
    query = select(Trial.face_id, Trial.age, func.count()).where(
        Trial.face_id.in_(face_ids), COUNTED
    )
    found = defaultdict(list)
    for face_id, age, count in session.execute(query.group_by(Trial.face_id, Trial.age)):
        found[face_id].append((age or 0.0, count))
    return found


def conditions(session: Session, study_id: int) -> Sequence[str | None]:
    used = select(Face.condition).where(Face.study_id == study_id, Face.condition.is_not(None))
    return session.scalars(used.distinct().order_by(Face.condition).limit(MOST_CONDITIONS)).all()


def _faces(session: Session, study_id: int) -> AnySelect:
    run_id = stored.active_run_id(session, study_id) or 0
    return (
        select(
            Face.id,
            Face.name,
            Face.excluded,
            FaceStatistics.perceived_age,
            FaceStatistics.sd,
            _N_RATINGS.label("n_ratings"),
            Prediction.age.label("predicted_age"),
            _ERROR.label("error"),
            _GAP.label("gap"),
        )
        .outerjoin(FaceStatistics, FaceStatistics.face_id == Face.id)
        .outerjoin(Prediction, (Prediction.face_id == Face.id) & (Prediction.run_id == run_id))
        .where(Face.study_id == study_id)
    )

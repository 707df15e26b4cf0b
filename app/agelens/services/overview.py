"""Where a study stands, what it will cost, and what to do next."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, Invitation, ModelRun, Study
from agelens.services.analysis import stored
from agelens.services.tally import tally

# Until the study has timings of its own.
_ASSUMED_SECONDS_A_FACE = 4.0
_SECONDS_TO_START = 90.0
_RATINGS_TO_TRUST_TIMING = 50


class Forecast(NamedTuple):
    ratings: int
    raters: int  # the fewest that can give them
    seconds_a_face: float
    timed: bool  # whether that is measured in this study
    seconds: float
    cost: float


@dataclass(frozen=True)
class Overview:
    n_faces: int
    summary: dict[str, Any] | None  # as last computed
    has_persons: bool
    invited: bool
    goal: int  # ratings
    collected: int
    model: ModelRun | None

    @property
    def n_ratings(self) -> int:
        return self.summary["n_ratings"] if self.summary else 0

    @property
    def complete(self) -> bool:
        return 0 < self.goal <= self.collected


def size(session: Session, study_id: int) -> tuple[int, int]:
    """Faces and ratings as last computed, which is quick however large the study."""
    summary = stored.get(session, study_id, "summary").value
    return (summary["n_faces"], summary["n_ratings"]) if summary else (0, 0)


def of(session: Session, study: Study) -> Overview:
    in_use = (Face.study_id == study.id, ~Face.excluded)
    n_faces = session.scalar(select(func.count(Face.id)).where(*in_use)) or 0
    collected, goal, _ = tally(session, study)
    recruiting = exists().where(Invitation.study_id == study.id, ~Invitation.revoked)
    return Overview(
        n_faces=n_faces,
        summary=stored.get(session, study.id, "summary").value,
        has_persons=bool(session.scalar(select(exists().where(*in_use, Face.person > "")))),
        invited=study.spent > 0 or bool(session.scalar(select(recruiting))),
        goal=goal,
        collected=collected,
        model=session.scalar(select(ModelRun).filter_by(study_id=study.id, active=True)),
    )


def next_step(study: Study, view: Overview) -> str:
    """One of import, invite, collect, train or read."""
    if not view.n_faces:
        return "import"
    imported_only = view.n_ratings > 0 and not view.invited
    if not (view.complete or imported_only or study.state == "closed"):
        return "collect" if view.invited else "invite"
    return "train" if view.model is None and study.design != "survey" else "read"


def forecast(session: Session, study: Study, view: Overview) -> Forecast:
    """What is still to be collected. The cost is pay alone, before any panel's fee."""
    settings = study.settings
    ratings = max(0, view.goal - view.collected)
    median_ms = view.summary["median_response_ms"] if view.summary else None
    timed = bool(median_ms) and view.n_ratings >= _RATINGS_TO_TRUST_TIMING
    seconds_a_face = median_ms / 1000 if timed and median_ms else _ASSUMED_SECONDS_A_FACE
    one_each = func.count(func.distinct(Face.person)) + func.count().filter(Face.person.is_(None))
    distinct = one_each if settings.same_person == "one" else func.count()
    seeable = session.scalar(select(distinct).where(Face.study_id == study.id, ~Face.excluded))
    if study.design == "paper":
        seeable = min(seeable or 1, settings.representatives)
    a_rater = max(1, min(seeable or 1, settings.faces_per_rater or ratings))
    raters = -(-ratings // a_rater)
    repeats = ratings / (settings.repeat_every - 1) if settings.repeat_every else 0
    showings = ratings + repeats + raters * settings.practice_faces
    seconds = showings * seconds_a_face + raters * _SECONDS_TO_START
    cost = seconds / 3600 * settings.pay_per_hour
    return Forecast(ratings, raters, seconds_a_face, timed, seconds, cost)

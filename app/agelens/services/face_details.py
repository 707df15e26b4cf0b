"""Everything that is known about one face."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceName, FaceStatistics, Prediction, QueueEntry, Trial
from agelens.db.tables.ratings import COUNTED, RATED
from agelens.services import faces
from agelens.services.analysis import stored
from agelens.services.paging import Page, page_of
from agelens.survey.consensus import aggregate

RATINGS_A_PAGE = 50
_MOST_PHOTOS = 12


@dataclass(frozen=True)
class Details:
    face: Face
    n_ratings: int
    consensus: dict[str, float]  # mean, sd, ci_low, ci_high; NaN where there is none
    typical_sd: float  # of faces that look this age
    adjusted_age: float | None
    gaps: tuple[float, float] | None  # raw and adjusted
    prediction: Prediction | None
    queued: QueueEntry | None
    other_names: Sequence[str]
    same_person: Sequence[int]


def counted_ages(session: Session, face_id: int) -> list[float]:
    ages = session.scalars(select(Trial.age).where(Trial.face_id == face_id, COUNTED))
    return [age for age in ages if age is not None]


def ratings(session: Session, face_id: int, page: int) -> Page:
    """Every rating of the face, whether it counts or not."""
    given = select(Trial).where(Trial.face_id == face_id, RATED).order_by(Trial.id)
    return page_of(session, given, page, RATINGS_A_PAGE)


def load(session: Session, study_id: int, face_id: int) -> Details:
    """The consensus comes from the ratings as they stand, so that an exclusion shows at once."""
    face = faces.get(session, study_id, face_id)
    ages, curve = np.array(counted_ages(session, face_id)), stored.curve(session, study_id)
    found = aggregate(np.zeros(len(ages), np.int64), ages, curve, n_faces=1)
    consensus = {key: float(getattr(found, key)[0]) for key in ("mean", "sd", "ci_low", "ci_high")}
    statistics = session.get(FaceStatistics, face_id)
    age_gap, gaps = stored.get(session, study_id, "age_gap").value, None
    if age_gap and len(ages) and face.real_age is not None:
        gaps = stored.gaps(age_gap, consensus["mean"], face.real_age)
    names = select(FaceName.name).where(FaceName.face_id == face_id, FaceName.name != face.name)
    photos = select(Face.id).where(
        Face.study_id == study_id, Face.person == face.person, Face.id != face_id
    )
    return Details(
        face=face,
        n_ratings=len(ages),
        consensus=consensus,
        typical_sd=float(curve(consensus["mean"])),
        adjusted_age=statistics.adjusted_age if statistics and len(ages) else None,
        gaps=gaps,
        prediction=session.get(Prediction, (stored.active_run_id(session, study_id) or 0, face_id)),
        queued=session.get(QueueEntry, face_id),
        other_names=session.scalars(names.order_by(FaceName.name)).all(),
        same_person=session.scalars(photos.limit(_MOST_PHOTOS)).all() if face.person else [],
    )

"""Where a study's faces and ratings came from, and who was left out: the facts of its methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import COUNTED, Face, Rater, RaterStatistics, Trial


@dataclass(frozen=True)
class Provenance:
    n_imported: int  # of the ratings that count
    n_collected: int
    n_cropped: int  # of the faces that count
    n_excluded_faces: int
    has_check_faces: bool
    has_persons: bool
    excluded_raters: Sequence[Any]  # rows of (Rater, RaterStatistics or None)


def load(session: Session, study_id: int) -> Provenance:
    ours = Face.study_id == study_id
    ratings = select(func.count(), func.count(Trial.import_id)).join_from(
        Face, Trial, Trial.face_id == Face.id
    )
    n_ratings, n_imported = session.execute(ratings.where(ours, ~Face.excluded, COUNTED)).one()
    faces = select(
        func.count(Face.id).filter(Face.part > 0, ~Face.excluded),
        func.count(Face.id).filter(Face.excluded),
    )
    n_cropped, n_excluded = session.execute(faces.where(ours)).one()
    left_out = (
        select(Rater, RaterStatistics)
        .outerjoin(RaterStatistics)
        .where(Rater.study_id == study_id, Rater.excluded.is_not(None))
    )
    return Provenance(
        n_imported=n_imported,
        n_collected=n_ratings - n_imported,
        n_cropped=n_cropped,
        n_excluded_faces=n_excluded,
        has_check_faces=bool(session.scalar(select(exists().where(ours, Face.check_age >= 0)))),
        has_persons=bool(session.scalar(select(exists().where(ours, Face.person.is_not(None))))),
        excluded_raters=session.execute(left_out.order_by(Rater.id)).all(),
    )

"""Rated faces with their statistics, as the points of a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, cast, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceStatistics

MOST_POINTS = 2000
# Knuth's multiplicative hash: a sample that holds still, and follows no pattern in the import.
_SHUFFLED = cast(Face.id, BigInteger) * 2654435761 % 2**32


@dataclass(frozen=True)
class Plotted:
    faces: Sequence[Any]  # rows of face_id, image, real_age, perceived_age, sd and n_ratings
    total: int  # before sampling


def load(session: Session, study_id: int, *where: ColumnElement[bool], complete: bool) -> Plotted:
    query = (
        select(
            Face.id.label("face_id"),
            Face.name.label("image"),
            Face.real_age,
            FaceStatistics.perceived_age,
            FaceStatistics.sd,
            FaceStatistics.n_ratings,
        )
        .join_from(Face, FaceStatistics)
        .where(Face.study_id == study_id, ~Face.excluded, *where)
    )
    total = session.scalar(select(func.count()).select_from(query.subquery())) or 0
    if not complete and total > MOST_POINTS:
        query = query.where(2**32 * MOST_POINTS // total > _SHUFFLED)
    return Plotted(session.execute(query.order_by(Face.id)).all(), total)

"""A study's faces, raters and ratings as arrays, all as of one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.rows import AnyRow
from agelens.db.tables import COUNTED, RATED, Face, Rater, Study, Trial
from agelens.services import studies
from agelens.survey.arrays import UNKNOWN, Bools, Floats, Ints

MAIN, CHECK, REPEAT = range(3)
# Why a rating is left out, as `Trial.excluded` says it. `Ratings.excluded` indexes this.
REASONS = (None, "rater", "late", "admin", "import")


@dataclass(frozen=True)
class Ratings:
    """Arrays (ratings,). `face`, `rater` and `previous` index the snapshot's; -1 is unknown."""

    id: Ints
    face: Ints
    rater: Ints
    age: Floats
    kind: Ints
    excluded: Ints
    previous: Ints
    response_ms: Ints

    def __getitem__(self, keep: Bools) -> Self:
        return type(self)(*(getattr(self, column.name)[keep] for column in fields(self)))

    def __len__(self) -> int:
        return len(self.id)

    def left_out_as(self, *reasons: str | None) -> Bools:
        return np.isin(self.excluded, [REASONS.index(reason) for reason in reasons])


@dataclass(frozen=True)
class Snapshot:
    taken_at: datetime
    study: Study
    faces: Sequence[AnyRow]  # by id, without the excluded ones
    raters: Sequence[AnyRow]  # by id
    ratings: Ratings  # of every kind but practice, excluded or not

    @cached_property
    def counted(self) -> Ratings:
        """The ratings that statistics rest on."""
        return self.ratings[(self.ratings.kind == MAIN) & self.ratings.left_out_as(None)]

    @cached_property
    def face_ids(self) -> Ints:
        return _ids(self.faces)

    @cached_property
    def real_age(self) -> Floats:
        return np.array([face.real_age for face in self.faces], dtype=np.float64)

    @cached_property
    def person(self) -> Ints:
        """(faces,) a number for each person; a face that names none is a person of its own."""
        numbers: dict[str | int, int] = {}
        keys = (face.person or face.id for face in self.faces)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def load(session: Session, study_id: int) -> Snapshot:
    taken_at = now()
    study = studies.get(session, study_id)
    faces = session.execute(
        select(Face.id, Face.real_age, Face.person, Face.condition, Face.check_age, Face.extra)
        .where(Face.study_id == study_id, ~Face.excluded)
        .order_by(Face.id)
    ).all()
    raters = session.execute(
        select(Rater.id, Rater.own_age, Rater.answers, Rater.excluded, Rater.trusted)
        .where(Rater.study_id == study_id)
        .order_by(Rater.id)
    ).all()
    reasons = {reason: code for code, reason in enumerate(REASONS) if reason}
    face, rater, age, more = _read_ratings(
        session,
        _ids(faces),
        _ids(raters),
        (Trial.study_id == study_id) & RATED & (Trial.kind != "practice"),
        Trial.id.expression,
        case({"check": CHECK, "repeat": REPEAT}, value=Trial.kind, else_=MAIN),
        case(reasons, value=Trial.excluded, else_=0),
        func.coalesce(Trial.previous_face_id, UNKNOWN),
        func.coalesce(Trial.response_ms, UNKNOWN),
    )
    trial_id, kind, excluded, previous, response_ms = more
    previous = positions(_ids(faces), previous)
    ratings = Ratings(trial_id, face, rater, age, kind, excluded, previous, response_ms)
    return Snapshot(taken_at, study, faces, raters, ratings)


def load_counted(session: Session, study_id: int, face_ids: Ints) -> tuple[Ints, Floats, Ints]:
    """Just (face, age, rater) of the counted ratings of these faces, with `face` indexing them."""
    raters = session.execute(select(Rater.id).where(Rater.study_id == study_id)).all()
    counted = (Trial.study_id == study_id) & COUNTED
    face, rater, age, _ = _read_ratings(session, face_ids, np.sort(_ids(raters)), counted)
    return face, age, rater


def positions(ids: Ints, wanted: Ints) -> Ints:
    """Where each wanted id stands among `ids`, or -1."""
    if not len(ids):
        return np.full_like(wanted, UNKNOWN)
    order = np.argsort(ids)
    found = order[np.searchsorted(ids, wanted, sorter=order).clip(max=len(ids) - 1)]
    return np.where(ids[found] == wanted, found, UNKNOWN)


def _ids(rows: Sequence[AnyRow]) -> Ints:
    return np.array([row.id for row in rows], dtype=np.int64)


def _read_ratings(
    session: Session,
    face_ids: Ints,
    rater_ids: Ints,
    where: ColumnElement[bool],
    *whole_numbers: ColumnElement[Any],
) -> tuple[Ints, Ints, Floats, Ints]:
    """Face, rater, age and further columns (columns, ratings), never all held as Python rows."""
    columns = (Trial.age, Trial.face_id, func.coalesce(Trial.rater_id, UNKNOWN), *whole_numbers)
    with session.connection().execute(select(*columns).where(where).order_by(Trial.id)) as result:
        # The driver's own tuples: wrapping a million of them as rows triples the time.
        cells = chain.from_iterable(iter(result.cursor.fetchone, None))
        table = np.fromiter(cells, np.float64).reshape(-1, len(columns))
    face = positions(face_ids, table[:, 1].astype(np.int64))
    keep = face != UNKNOWN
    rater = positions(rater_ids, table[keep, 2].astype(np.int64))
    return face[keep], rater, table[keep, 0], table[keep, 3:].T.astype(np.int64, order="C")

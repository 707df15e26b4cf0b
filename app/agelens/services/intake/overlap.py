"""How a table of ratings relates to those that the study has."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from agelens.db.tables import Import, Trial
from agelens.errors import Conflict
from agelens.services.intake.tables.labels import label_key
from agelens.services.intake.tables.rating_rows import RatingRows
from agelens.wording import plural, quoted

Ints = NDArray[np.int64]
_NO_RATER, _NEW_RATER = 0, 2**31


class OverlapUndecided(Conflict):
    """The table overlaps earlier imports, and the user has yet to choose replace or append."""


@dataclass(frozen=True)
class Overlap:
    earlier: Import
    n_ratings: int  # all of that import's
    n_shared: int


def fingerprint(rows: RatingRows) -> str:
    """Of the ratings as a multiset, so row order, form, separator and spelling do not count."""
    keys = {rater: label_key(rater or "") for rater in set(rows.rater)}
    names = sorted(set(keys.values()))
    rank = {name: number for number, name in enumerate(names)}
    raters = [rank[keys[rater]] for rater in rows.rater]
    flags = [rows.details.get(role, np.zeros(len(raters))) for role in ("repeat", "excluded")]
    columns = np.array([rows.face, raters, _hundredths(rows.age), *flags], dtype="<i8")
    digest = hashlib.sha256(json.dumps(names).encode())
    digest.update(columns[:, np.lexsort(columns)].tobytes())
    return digest.hexdigest()


def earlier_imports(session: Session, study_id: int) -> Sequence[Import]:
    finished = (Import.study_id == study_id, Import.kind == "ratings", Import.state == "done")
    query = select(Import).where(*finished).options(defer(Import.report))
    return session.scalars(query.order_by(Import.id)).all()


def find_overlaps(
    session: Session, earlier: Sequence[Import], rows: RatingRows, rater_ids: dict[str, int]
) -> list[Overlap]:
    """The earlier imports that this table may repeat in part.

    Two ratings may be one if they share a face and a rater; a rating with no rater may be
    anybody's. An import whose every face and age recurs overlaps too, as raters get renamed.
    """
    if not earlier:
        return []
    face, age = np.array(rows.face), _hundredths(rows.age)
    rater = np.array(
        [rater_ids.get(name, _NEW_RATER) if name else _NO_RATER for name in rows.rater]
    )
    overlaps = []
    for record in earlier:
        old_face, old_rater, old_age = _ratings_of(session, record)
        shared = (
            np.isin(_pair(old_face, old_rater), _pair(face, rater))
            | np.isin(old_face, face[rater == _NO_RATER])
            | (np.isin(old_face, face) & (old_rater == _NO_RATER))
        )
        if np.isin(_pair(old_face, old_age), _pair(face, age)).all():
            shared[:] = True
        if shared.any():
            overlaps.append(Overlap(record, len(shared), int(shared.sum())))
    return overlaps


def question(overlaps: list[Overlap]) -> OverlapUndecided:
    parts = [
        f"{quoted(each.earlier.source)} of {each.earlier.created_at:%Y-%m-%d} "
        f"({each.n_shared:,} of its {plural(each.n_ratings, 'rating')})"
        for each in overlaps
    ]
    total = plural(sum(each.n_ratings for each in overlaps), "rating")
    return OverlapUndecided(
        f"This table overlaps what was imported before: {'; '.join(parts)}. "
        f"Replace removes all of that, {total}, and imports this table instead. "
        "Append keeps both, so a rating that is in both counts twice."
    )


def refuse_own_export(session: Session, study_id: int, rows: RatingRows) -> None:
    """Ratings given here are known by face, age and time, whatever their raters are called."""
    if "rated_at" not in rows.details:
        return
    query = select(Trial.face_id, Trial.age, Trial.rated_at).where(
        Trial.study_id == study_id, Trial.import_id.is_(None), Trial.state == "rated"
    )
    given = {
        (face, age, time.replace(microsecond=0))
        for face, age, time in session.execute(query)
        if time
    }
    again = given and sum(
        (face, age, time.replace(microsecond=0)) in given
        for face, age, time in zip(rows.face, rows.age, rows.details["rated_at"], strict=True)
        if time
    )
    if again:
        raise Conflict(
            f"The table holds {plural(again, 'rating')} given in this very study, which would "
            "then count twice. Remove those rows, or import the table into another study."
        )


def _ratings_of(session: Session, record: Import) -> tuple[Ints, Ints, Ints]:
    query = select(Trial.face_id, Trial.rater_id, Trial.age).where(Trial.import_id == record.id)
    result = session.connection().execute(query.execution_options(yield_per=10_000))
    ratings = ((face, rater or _NO_RATER, age) for face, rater, age in result)
    face, rater, age = np.fromiter(ratings, dtype=(np.float64, 3)).T
    return face.astype(np.int64), rater.astype(np.int64), _hundredths(age)


def _hundredths(ages: ArrayLike) -> Ints:
    """A spreadsheet saves fewer digits of a fraction than it was given."""
    return np.rint(np.multiply(ages, 100)).astype(np.int64)


def _pair(face: Ints, other: Ints) -> Ints:
    return face << 32 | other

"""The ratings table. There may be millions, so no Python code runs for a single row."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from sqlalchemy import Integer, Text, case, cast, select
from sqlalchemy.orm import Session

from agelens.db.rows import AnySelect
from agelens.db.tables import RATED, Face, Rater, Study, Trial, pseudonym
from agelens.services.exports.columns import PARTICIPANT_ID, RatingRow
from agelens.services.exports.reading import Wanted, in_raw_batches
from agelens.services.exports.table import Batch, Table

if TYPE_CHECKING:
    import pyarrow as pa


def ratings(session: Session, study: Study, wanted: Wanted) -> Table:
    columns = RatingRow.columns() + [PARTICIPANT_ID] * wanted.identified
    return Table("ratings", columns, _batches(session, study.id, wanted))


def _query(study_id: int) -> AnySelect:
    excluded_faces = select(Face.id).where(Face.study_id == study_id, Face.excluded)
    reason = case(
        (Trial.kind.in_(("practice", "check")), Trial.kind),
        (Trial.excluded.is_not(None), Trial.excluded),
        (Trial.face_id.in_(excluded_faces), "face"),
    )
    return select(
        *(Trial.id, Trial.face_id, Trial.rater_id, Trial.previous_face_id),
        *(Trial.response_ms, Trial.position, cast(Trial.kind == "repeat", Integer)),
        *(Trial.age, cast(Trial.rated_at, Text), reason),
    ).where(Trial.study_id == study_id, RATED)


def _batches(session: Session, study_id: int, wanted: Wanted) -> Iterator[Batch]:
    import pyarrow as pa

    # Joining the names would take twice as long as looking them up here.
    faces = select(Face.id, Face.name).filter_by(study_id=study_id)
    raters = select(Rater.id, Rater.participant_id).filter_by(study_id=study_id)
    people = session.connection().execute(raters).all()
    image_of = _lookup(session.connection().execute(faces).all())
    participant_of = _lookup(people if wanted.identified else [])
    pseudonym_of = _lookup([(rater_id, pseudonym(rater_id)) for rater_id, _ in people])

    types = [*[pa.int64()] * 7, pa.float64(), pa.string(), pa.string()]
    row_type = pa.struct((str(index), each) for index, each in enumerate(types))
    for rows in in_raw_batches(session, _query(study_id), Trial.id, wanted):
        columns = pa.array(rows, row_type).flatten()
        ids, face, rater, previous, took, position, repeat, age, at, why = columns
        yield [
            image_of(face),
            pseudonym_of(rater),
            age,
            at.cast(pa.timestamp("us")).cast(pa.timestamp("ms"), safe=False),
            took,
            position,
            image_of(previous),
            repeat.cast(pa.bool_()),
            why.is_valid(),
            why,
            ids,
            *([participant_of(rater)] if wanted.identified else []),
        ]


def _lookup(rows: Iterable[tuple[int, str | None]]) -> Callable[["pa.Array"], "pa.Array"]:
    """From rows of (id, text): the text of each of some ids, or null for null."""
    import pyarrow as pa
    import pyarrow.compute as pc

    by_id = dict(rows)
    span = range(min(by_id, default=0), max(by_id, default=0) + 1)
    texts = pa.array(map(by_id.get, span), pa.string())
    return lambda ids: texts.take(pc.subtract(ids, span.start))

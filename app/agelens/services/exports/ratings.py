"""The ratings and raters tables, which name raters by pseudonym unless asked otherwise."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from sqlalchemy import Text, case, cast, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import RATED, Face, Rater, RaterStatistics, Study, Trial, User
from agelens.services.exports.columns import (
    Batch,
    Column,
    RaterRow,
    RatingRow,
    Table,
    added,
    iso_time,
)
from agelens.services.exports.reading import AnyRow, Wanted, in_batches, in_raw_batches

_PARTICIPANT = Column("participant_id", str, "Their id in the panel or the imported table.")
_IDENTITY = [
    _PARTICIPANT,
    Column("panel_ids", str, "The panel's other ids, as a JSON object."),
    Column("account", str, "The name of their account."),
]


def ratings(session: Session, study: Study, wanted: Wanted) -> Table:
    columns = RatingRow.columns() + [_PARTICIPANT] * wanted.identified
    return Table("ratings", columns, _rating_batches(session, study.id, wanted))


def _rating_batches(session: Session, study_id: int, wanted: Wanted) -> Iterator[Batch]:
    """There may be millions, so names are looked up here: joining them takes twice as long."""
    connection = session.connection()
    faces = connection.execute(select(Face.id, Face.name).where(Face.study_id == study_id))
    image_of = dict(faces.all()).get
    people = connection.execute(select(Rater.id, Rater.participant_id).filter_by(study_id=study_id))
    participant_of = dict(people.all()).get
    pseudonym_of = cache(lambda rater_id: rater_id and Rater(id=rater_id).pseudonym)

    excluded_faces = select(Face.id).where(Face.study_id == study_id, Face.excluded)
    reason = case(
        (Trial.kind.in_(("practice", "check")), Trial.kind),
        (Trial.excluded.is_not(None), Trial.excluded),
        (Trial.face_id.in_(excluded_faces), "face"),
    )
    query = select(
        *(Trial.id, Trial.face_id, Trial.rater_id, Trial.age, cast(Trial.rated_at, Text)),
        *(
            Trial.response_ms,
            Trial.position,
            Trial.previous_face_id,
            Trial.kind == "repeat",
            reason,
        ),
    ).where(Trial.study_id == study_id, RATED)
    for rows in in_raw_batches(session, query, Trial.id, wanted):
        ids, face, rater, age, at, took, position, previous, repeat, why = zip(*rows, strict=True)
        yield [
            list(map(image_of, face)),
            list(map(pseudonym_of, rater)),
            age,
            list(map(iso_time, at)),
            took,
            position,
            list(map(image_of, previous)),
            list(map(bool, repeat)),
            list(map(bool, why)),
            why,
            ids,
            *([list(map(participant_of, rater))] if wanted.identified else []),
        ]


def raters(session: Session, study: Study, wanted: Wanted) -> Table:
    questions = _questions(session, study)
    query = (
        select(
            *Rater.__table__.c,
            func.coalesce(RaterStatistics.n_ratings, 0).label("n_ratings"),
            RaterStatistics.bias,
            RaterStatistics.noise,
            RaterStatistics.flags,
            User.name.label("account"),
        )
        .outerjoin_from(Rater, RaterStatistics)
        .outerjoin(User, Rater.user_id == User.id)
        .where(Rater.study_id == study.id)
    )

    def row(rater: AnyRow) -> list[Any]:
        values = rater._asdict() | {
            "rater": Rater(id=rater.id).pseudonym,
            "rater_id": rater.id,
            "flags": " ".join(sorted(rater.flags or ())) or None,
            "excluded": rater.excluded is not None,
            "excluded_by": rater.excluded,
            "joined_at": iso_time(str(rater.created_at)),
            "finished_at": iso_time(rater.finished_at and str(rater.finished_at)),
            "panel_ids": json.dumps(rater.panel_ids) if rater.panel_ids else None,
        }
        return [
            *(values[column.name] for column in fixed),
            *(rater.answers.get(question) for question in questions),
        ]

    fixed = RaterRow.columns() + (_IDENTITY if wanted.identified else [])
    answers = [Column(f"answer_{each}", str, f"Their answer to “{each}”.") for each in questions]
    found = in_batches(session, query, Rater.id, wanted)
    return Table.of_rows("raters", added(fixed, answers), (map(row, each) for each in found))


def _questions(session: Session, study: Study) -> list[str]:
    """Those asked now, then those that have since been reworded or dropped."""
    given = select(Rater.answers).where(Rater.study_id == study.id)
    earlier = {question for answers in session.scalars(given) for question in answers}
    asked = [question.label for question in study.settings.questions]
    return [*asked, *sorted(earlier - set(asked))]

"""The ratings and raters tables, which name raters by pseudonym unless asked otherwise."""

import json
from typing import Any

from sqlalchemy import Text, case, cast, func, literal, select
from sqlalchemy.orm import Session, aliased

from agelens.db.tables import RATED, Face, Rater, RaterStatistics, Study, Trial, User
from agelens.services.exports.columns import Column, RaterRow, RatingRow, Table, added
from agelens.services.exports.reading import AnyRow, Wanted, in_batches

_PARTICIPANT = Column("participant_id", str, "Their id in the panel or the imported table.")
_IDENTITY = [
    _PARTICIPANT,
    Column("panel_ids", str, "The panel's other ids, as a JSON object."),
    Column("account", str, "The name of their account."),
]


def ratings(session: Session, study: Study, wanted: Wanted) -> Table:
    """The database shapes every row, as there may be millions."""
    previous = aliased(Face)
    reason = case(
        (Trial.kind.in_(("practice", "check")), Trial.kind),
        (Trial.excluded.is_not(None), Trial.excluded),
        (Face.excluded, "face"),
    )
    query = (
        select(
            Face.name,
            literal("r") + cast(Trial.rater_id, Text),
            Trial.age,
            Trial.rated_at,
            Trial.response_ms,
            Trial.position,
            previous.name,
            Trial.kind == "repeat",
            reason.is_not(None),
            reason,
            Trial.id,
        )
        .join_from(Trial, Face, Trial.face_id == Face.id)
        .outerjoin(previous, Trial.previous_face_id == previous.id)
        .where(Trial.study_id == study.id, RATED)
    )
    columns = RatingRow.columns()
    if wanted.identified:
        query = query.outerjoin(Rater, Trial.rater_id == Rater.id).add_columns(Rater.participant_id)
        columns.append(_PARTICIPANT)
    return Table("ratings", columns, in_batches(session, query, Trial.id, wanted))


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
            "joined_at": rater.created_at,
            "panel_ids": json.dumps(rater.panel_ids) if rater.panel_ids else None,
        }
        return [
            *(values[column.name] for column in fixed),
            *(rater.answers.get(question) for question in questions),
        ]

    fixed = RaterRow.columns() + (_IDENTITY if wanted.identified else [])
    answers = [Column(f"answer_{each}", str, f"Their answer to “{each}”.") for each in questions]
    found = in_batches(session, query, Rater.id, wanted)
    return Table("raters", added(fixed, answers), (list(map(row, each)) for each in found))


def _questions(session: Session, study: Study) -> list[str]:
    """Those asked now, then those that have since been reworded or dropped."""
    given = select(Rater.answers).where(Rater.study_id == study.id)
    earlier = {question for answers in session.scalars(given) for question in answers}
    asked = [question.label for question in study.settings.questions]
    return [*asked, *sorted(earlier - set(asked))]

"""The raters table, which names them by pseudonym unless asked otherwise."""

import json
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow
from agelens.db.tables import Rater, RaterStatistics, Study, User, pseudonym
from agelens.services.exports.columns import PARTICIPANT_ID, RaterRow
from agelens.services.exports.reading import Wanted, in_batches
from agelens.services.exports.table import Column, Table, added

_IDENTITY = [
    PARTICIPANT_ID,
    Column("panel_ids", str, "The panel's other ids, as a JSON object."),
    Column("account", str, "The name of their account."),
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
            "rater": pseudonym(rater.id),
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
    return Table.of_rows("raters", added(fixed, answers), (map(row, each) for each in found))


def _questions(session: Session, study: Study) -> list[str]:
    """Those asked now, then those that have since been reworded or dropped."""
    given = select(Rater.answers).where(Rater.study_id == study.id)
    earlier = {question for answers in session.scalars(given) for question in answers}
    asked = [question.label for question in study.settings.questions]
    return [*asked, *sorted(earlier - set(asked))]

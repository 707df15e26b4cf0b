"""A rater at work: all that one request needs to know of them, read and saved in few statements.

This package is the hot path, so its statements are built once and run without the ORM.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.settings import StudySettings
from agelens.db.tables import Rater, RaterSession, Study, Trial
from agelens.errors import NotSignedIn
from agelens.services.rating.reservations import HELD
from agelens.services.tokens import digest

OF_TOKEN = RaterSession.token_hash == bindparam("token")
UNKNOWN_TOKEN = "This rating session is unknown. Open your invitation link again."

_STUDY_OF_TOKEN = select(Rater.study_id).join(RaterSession).where(OF_TOKEN).scalar_subquery()
_LOCK = select(Study.id).where(Study.id == _STUDY_OF_TOKEN).with_for_update(key_share=True)
_READ = (
    select(
        *(Rater.id, Rater.stage, Rater.excluded, Rater.answered, RaterSession.after_position),
        *(Study.id, Study.design, Study.state, Study.settings, Study.spent),
    )
    .select_from(RaterSession)
    .join(Rater)
    .join(Study)
    .where(OF_TOKEN)
)
_READ_HELD = select(Trial.id, Trial.face_id, Trial.kind, Trial.position).where(
    Trial.rater_id == bindparam("rater"), HELD
)
_SAVE_RATER = update(Rater).where(Rater.id == bindparam("rater"))
_SAVE_STUDY = (
    update(Study)
    .where(Study.id == bindparam("study"))
    .values(spent=Study.spent + bindparam("more"), revision=Study.revision + bindparam("changes"))
)


class Held(NamedTuple):
    id: int
    face_id: int
    kind: str
    position: int


@dataclass(slots=True)
class Seat:
    session: Session
    sql: Connection
    held: list[Held]  # the current trial first
    rater_id: int
    stage: str
    excluded: str | None
    answered: int
    after_position: int
    study_id: int
    design: str
    study_state: str
    settings: StudySettings
    spent_before: int
    spending: int = 0  # by this request
    changes: int = 0

    @property
    def within_budget(self) -> bool:
        return self.design != "learn" or self.spent_before + self.spending < self.settings.budget

    @property
    def next_position(self) -> int:
        return max(self.answered, self.held[-1].position if self.held else 0) + 1


@contextmanager
def seated(session: Session, token: str) -> Iterator[Seat]:
    """The token's rater, with their study locked. The counts are saved as the block ends."""
    sql, by_token = session.connection(), {"token": digest(token)}
    if sql.dialect.name != "sqlite":
        sql.execute(_LOCK, by_token)
    row = sql.execute(_READ, by_token).first()
    if row is None:
        raise NotSignedIn(UNKNOWN_TOKEN)
    held = [Held._make(each) for each in sql.execute(_READ_HELD, {"rater": row[0]})]
    seat = Seat(session, sql, sorted(held, key=lambda trial: trial.position), *row)
    yield seat
    rater = {"rater": seat.rater_id, "answered": seat.answered, "last_seen_at": now()}
    sql.execute(_SAVE_RATER, rater)
    if seat.spending or seat.changes:
        study = {"study": seat.study_id, "more": seat.spending, "changes": seat.changes}
        sql.execute(_SAVE_STUDY, study)

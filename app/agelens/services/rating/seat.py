"""A rater at work: all that one request needs to know of them, read and saved in few statements.

This package is the hot path, so its statements are built once and run without the ORM.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.prepared import Prepared
from agelens.db.settings import StudySettings, parse_settings
from agelens.db.tables import Rater, RaterSession, Study, Trial
from agelens.errors import NotSignedIn
from agelens.services.rating.reservations import HELD
from agelens.services.tokens import digest

OF_TOKEN = RaterSession.token_hash == bindparam("token")
UNKNOWN_TOKEN = "This rating session is unknown. Open your invitation link again."

_STUDY_OF_TOKEN = select(Rater.study_id).join(RaterSession).where(OF_TOKEN).scalar_subquery()
_LOCK = Prepared(
    select(Study.id).where(Study.id == _STUDY_OF_TOKEN).with_for_update(key_share=True)
)
_READ = Prepared(
    select(
        Study.settings,
        *(Rater.id, Rater.stage, Rater.excluded, Rater.answered, RaterSession.after_position),
        *(Study.id, Study.design, Study.state, Study.spent),
    )
    .select_from(RaterSession)
    .join(Rater)
    .join(Study)
    .where(OF_TOKEN)
)
_READ_HELD = Prepared(
    select(Trial.id, Trial.face_id, Trial.kind, Trial.position).where(
        Trial.rater_id == bindparam("rater"), HELD
    )
)
_SAVE_RATER = Prepared(update(Rater).where(Rater.id == bindparam("rater")))
_SAVE_STUDY = Prepared(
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
    settings: StudySettings
    rater_id: int
    stage: str
    excluded: str | None
    answered: int
    after_position: int
    study_id: int
    design: str
    study_state: str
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
    sql, hashed = session.connection(), digest(token)
    if sql.dialect.name != "sqlite":
        _LOCK.run(sql, token=hashed)
    row = _READ.run(sql, token=hashed).first()
    if row is None:
        raise NotSignedIn(UNKNOWN_TOKEN)
    held = sorted(map(Held._make, _READ_HELD.run(sql, rater=row[1])), key=attrgetter("position"))
    seat = Seat(session, sql, held, parse_settings(row[0]), *row[1:])
    yield seat
    _SAVE_RATER.run(sql, rater=seat.rater_id, answered=seat.answered, last_seen_at=now())
    if seat.spending or seat.changes:
        _SAVE_STUDY.run(sql, study=seat.study_id, more=seat.spending, changes=seat.changes)

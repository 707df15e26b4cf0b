"""What a rater's front end calls, whether it is our page or another's."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.orm import Session

from agelens.db.prepared import Prepared
from agelens.db.settings import parse_settings
from agelens.db.tables import Face, Rater, RaterSession, Study, Trial
from agelens.errors import NotFound, NotSignedIn
from agelens.services import images
from agelens.services.rating import answers, choosing, dealing
from agelens.services.rating.answers import Answer
from agelens.services.rating.dealing import Hand
from agelens.services.rating.seat import OF_TOKEN, UNKNOWN_TOKEN, seated
from agelens.services.tokens import digest

_MOST_TO_COUNT = 500

_IS_LAST_ANSWER = (Trial.position == Rater.answered) & (
    Trial.position > RaterSession.after_position
)
_SHOWABLE = Prepared(
    select(Trial.face_id, Study.settings)
    .select_from(RaterSession)
    .join(Rater)
    .join(Study)
    .outerjoin(
        Trial,
        (Trial.id == bindparam("trial"))
        & (Trial.rater_id == Rater.id)
        & Trial.import_id.is_(None)
        & ((Trial.state == "reserved") | _IS_LAST_ANSWER),
    )
    .where(OF_TOKEN)
)
_PICTURE = {
    display: Prepared(
        images.picture_query(Face.id == bindparam("face"), whole_photo=display == "photo")
    )
    for display in ("face", "photo")
}


class Sitting(NamedTuple):
    hand: Hand
    last_position: int | None  # where the rater will probably end, if that can be told


def current(session: Session, token: str) -> Hand:
    with seated(session, token) as seat:
        return dealing.deal(seat)


def answer(session: Session, token: str, trial_id: int, given: Answer) -> Hand:
    with seated(session, token) as seat:
        answers.save(seat, trial_id, given)
        return dealing.deal(seat)


def amend(session: Session, token: str, trial_id: int, given: Answer) -> Hand:
    with seated(session, token) as seat:
        answers.amend(seat, trial_id, given)
        return dealing.deal(seat)


def sit_down(session: Session, token: str) -> Sitting:
    """The hand, and what a progress bar needs."""
    with seated(session, token) as seat:
        hand, settings = dealing.deal(seat), seat.settings
        ends = []
        if settings.faces_per_rater is not None:
            ends.append(settings.practice_faces + settings.faces_per_rater)
        if hand.trials and seat.design != "learn":  # whose queue is only ever a little ahead
            left = choosing.faces_left(seat, most=_MOST_TO_COUNT)
            if left < _MOST_TO_COUNT:
                ends.append(seat.next_position - 1 + left)
        return Sitting(hand, min(ends, default=None))


def picture(sql: Connection, token: str, trial_id: int) -> bytes:
    """Only of a trial that the rater holds, or of the one answer that they may still undo."""
    found = _SHOWABLE.run(sql, token=digest(token), trial=trial_id).first()
    if found is None:
        raise NotSignedIn(UNKNOWN_TOKEN)
    data = _PICTURE[parse_settings(found.settings).display].run(sql, face=found.face_id).scalar()
    if data is None:
        raise NotFound("You have no such trial.")
    return data

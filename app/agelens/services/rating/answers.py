"""Saving an answer, and amending the last one. Both can be sent any number of times."""

from typing import NamedTuple

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import aliased

from agelens.clock import now
from agelens.db.prepared import Prepared
from agelens.db.rows import AnyRow
from agelens.db.tables import QueueEntry, Trial
from agelens.errors import Conflict, NotFound
from agelens.services import stopping
from agelens.services.rating.seat import Seat

_Earlier = aliased(Trial)
_OWN_TRIAL = Prepared(
    select(Trial.face_id, Trial.kind, Trial.state, Trial.position, Trial.excluded).where(
        Trial.id == bindparam("trial"),
        Trial.rater_id == bindparam("rater"),
        Trial.import_id.is_(None),
    )
)
_OF_TRIAL = update(Trial).where(Trial.id == bindparam("trial"))
_AMEND = Prepared(_OF_TRIAL)
_SAVE = Prepared(
    _OF_TRIAL.values(
        previous_face_id=select(_Earlier.face_id)
        .where(_Earlier.rater_id == bindparam("rater"), _Earlier.position == bindparam("before"))
        .where(_Earlier.rated_at.is_not(None), _Earlier.import_id.is_(None))
        .limit(1)
        .scalar_subquery()
    )
)
_OF_FACE = update(QueueEntry).where(QueueEntry.face_id == bindparam("face"))
_TAKE_FREE_SLOT = Prepared(
    _OF_FACE.where(QueueEntry.taken < QueueEntry.target).values(taken=QueueEntry.taken + 1)
)
_ADJUST = Prepared(
    _OF_FACE.values(
        taken=QueueEntry.taken + bindparam("slots"), skips=QueueEntry.skips + bindparam("reports")
    )
)


class Answer(NamedTuple):
    age: float | None  # None is "can't tell / not a face"
    response_ms: int | None = None

    @property
    def state(self) -> str:
        return "skipped" if self.age is None else "rated"


def save(seat: Seat, trial_id: int, answer: Answer) -> None:
    held = next((trial for trial in seat.held if trial.id == trial_id), None)
    if held:
        seat.held.remove(held)
        face_id, kind = held.face_id, held.kind
    else:
        face_id, kind, state, *_ = _own_trial(seat, trial_id)
        if state != "expired":
            return  # a retry or a double click
    excluded = "rater" if seat.excluded else None
    if kind == "main":
        excluded = _settle_slot(seat, face_id, answer, excluded, has_slot=held is not None)
    _SAVE.run(
        seat.sql,
        trial=trial_id,
        rater=seat.rater_id,
        before=seat.answered,
        position=seat.answered + 1,
        state=answer.state,
        age=answer.age,
        excluded=excluded,
        response_ms=answer.response_ms,
        rated_at=now(),
    )
    seat.answered += 1
    _after_change(seat, face_id, kind)


def amend(seat: Seat, trial_id: int, answer: Answer) -> None:
    """Undo: the row and its slot stay the same. The first response time stays too."""
    face_id, kind, state, position, excluded = _own_trial(seat, trial_id)
    is_last = state in ("rated", "skipped") and position == seat.answered
    if not is_last or position <= seat.after_position:
        raise Conflict("Only the last answer of this sitting can be changed.")
    if kind == "main" and state != answer.state:
        if state == "skipped" and excluded is None:
            _ADJUST.run(seat.sql, face=face_id, slots=0, reports=-1)
        if state == "rated" and excluded in ("rater", "admin"):
            seat.spending -= 1  # it holds no slot, but was paid for
        has_slot = state == "rated" and excluded is None
        standing = "rater" if seat.excluded else None if excluded == "late" else excluded
        excluded = _settle_slot(seat, face_id, answer, standing, has_slot=has_slot)
    changed = {"state": answer.state, "age": answer.age, "excluded": excluded}
    _AMEND.run(seat.sql, trial=trial_id, **changed)
    _after_change(seat, face_id, kind)


def _settle_slot(
    seat: Seat, face_id: int, answer: Answer, excluded: str | None, *, has_slot: bool
) -> str | None:
    """Keep, free or find a slot for this answer. Returns why it does not count, if it doesn't."""
    if answer.age is None:
        adjustment = {"slots": -int(has_slot), "reports": int(excluded is None)}
        _ADJUST.run(seat.sql, face=face_id, **adjustment)
        seat.spending -= has_slot
        return excluded
    if not has_slot:
        if not (seat.within_budget and _TAKE_FREE_SLOT.run(seat.sql, face=face_id).rowcount):
            return "late"
        seat.spending += 1
    if excluded:
        _ADJUST.run(seat.sql, face=face_id, slots=-1, reports=0)
    return excluded


def _after_change(seat: Seat, face_id: int, kind: str) -> None:
    seat.changes += 1
    if kind == "main" and seat.design == "survey" and seat.settings.interval_width is not None:
        stopping.retarget_face(seat.session, seat.study_id, seat.settings, face_id)


def _own_trial(seat: Seat, trial_id: int) -> AnyRow:
    trial = _OWN_TRIAL.run(seat.sql, trial=trial_id, rater=seat.rater_id).first()
    if trial is None:
        raise NotFound("You have no such trial.")
    return trial

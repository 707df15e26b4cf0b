"""Keeping a rater's hand full: the current trial and the next two, all reserved."""

from random import random
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, insert, select, update

from agelens.db.prepared import Prepared
from agelens.db.tables import Job, QueueEntry, Trial
from agelens.services.rating import choosing, reservations
from agelens.services.rating.choosing import Choice
from agelens.services.rating.seat import Held, Seat

HAND_SIZE = 3

Status = Literal["rating", "waiting", "finished", "paused", "closed"]

_TAKE_SLOT = Prepared(
    update(QueueEntry)
    .where(QueueEntry.face_id == bindparam("face"))
    .values(taken=QueueEntry.taken + 1, shuffle=bindparam("draw"))
)
_NEW_TRIAL = Prepared(insert(Trial).returning(Trial.id))
_EXPIRED = Prepared(
    select(Trial.id).where(
        Trial.face_id == bindparam("face"),
        Trial.rater_id == bindparam("rater"),
        Trial.state == "expired",
    )
)
_REVIVE = Prepared(update(Trial).where(Trial.id == bindparam("trial")))


class Hand(NamedTuple):
    status: Status
    trials: list[Held]


def deal(seat: Seat) -> Hand:
    if seat.stage != "rating" or seat.excluded:
        return _stop(seat, "finished")
    if seat.study_state != "open":
        return _stop(seat, "paused" if seat.study_state == "paused" else "closed")
    while len(seat.held) < HAND_SIZE:
        choice = choosing.choose(seat)
        if choice is None and not seat.held and _free_abandoned_slots(seat):
            choice = choosing.choose(seat)
        if choice is None:
            break
        _reserve(seat, choice)
    return Hand("rating", seat.held) if seat.held else Hand(_why_empty(seat), [])


def _stop(seat: Seat, status: Status) -> Hand:
    if seat.held:
        reservations.release(seat.session, seat.study_id, Trial.rater_id == seat.rater_id)
        seat.held = []
    return Hand(status, [])


def _free_abandoned_slots(seat: Seat) -> bool:
    freed = reservations.expire_in_study(seat.session, seat.study_id)
    seat.spent_before -= freed
    return freed > 0


def _reserve(seat: Seat, choice: Choice) -> None:
    if choice.kind == "main":
        _TAKE_SLOT.run(seat.sql, face=choice.face_id, draw=random())
        seat.spending += 1
    values = {"kind": choice.kind, "state": "reserved", "position": seat.next_position}
    # One row per showing: an expired trial is taken up again, so a late answer finds its place.
    if trial_id := _EXPIRED.run(seat.sql, rater=seat.rater_id, face=choice.face_id).scalar():
        _REVIVE.run(seat.sql, trial=trial_id, **values)
    else:
        owners = {"study_id": seat.study_id, "face_id": choice.face_id, "rater_id": seat.rater_id}
        trial_id = _NEW_TRIAL.run(seat.sql, **owners, **values).scalar_one()
    seat.held.append(Held(trial_id, choice.face_id, choice.kind, seat.next_position))


def _why_empty(seat: Seat) -> Status:
    if seat.settings.share_is_done(seat.answered):
        return "finished"
    return "waiting" if choosing.may_get_more(seat) or _faces_are_coming(seat) else "finished"


def _faces_are_coming(seat: Seat) -> bool:
    if seat.design == "learn" and not seat.within_budget:
        return False
    kinds = ("import", "demo") if seat.design == "survey" else ("import", "demo", "features")
    busy = select(Job.id).where(
        Job.study_id == seat.study_id, Job.kind.in_(kinds), Job.state.in_(("waiting", "running"))
    )
    queued = select(QueueEntry.face_id).where(QueueEntry.study_id == seat.study_id)
    unplanned = seat.design == "paper" and seat.sql.scalar(queued.limit(1)) is None
    return unplanned or seat.sql.scalar(busy.limit(1)) is not None

"""Which face a rater is shown next."""

from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    bindparam,
    exists,
    func,
    select,
)
from sqlalchemy.orm import aliased

from agelens.db.prepared import Prepared
from agelens.db.tables import COUNTED, Face, QueueEntry, Trial
from agelens.services import queue
from agelens.services.rating.reservations import HELD
from agelens.services.rating.seat import Seat

_FEWEST_FACES_BETWEEN_REPEATS = 4
_CONDITION_LEAD = 2  # with none allowed, conditions would alternate and raters could tell
_CANDIDATES = 12

_RATER, _STUDY = bindparam("rater", type_=Integer), bindparam("study", type_=Integer)
_Own, _Twin = aliased(Trial), aliased(Face)


class Choice(NamedTuple):
    face_id: int
    kind: str


def choose(seat: Seat) -> Choice | None:
    settings = seat.settings
    number = seat.next_position - settings.practice_faces  # of the faces that follow practice
    if settings.share_is_done(seat.next_position - 1):
        return None
    face_id = _queued_face(seat) if seat.within_budget else None
    if face_id is None:
        return None  # and no practice, check or repeat either: they only go with real work
    if number < 1:
        return Choice(face_id, "practice")
    wants_repeat = settings.repeat_every and number % settings.repeat_every == 0
    if wants_repeat and (repeat := _first(seat, _REPEAT)):
        return Choice(repeat, "repeat")
    # Off the beat of the repeats, and early enough to reach a rater who does few faces.
    wants_check = number % settings.check_every == settings.check_every // 3 + 1
    if wants_check and (check := _first(seat, _check(settings.same_person))):
        return Choice(check, "check")
    return Choice(face_id, "main")


def faces_left(seat: Seat, *, most: int) -> int:
    """The open faces that this rater could still be given, counted up to `most`."""
    rows = _open(seat.settings.same_person, most).run(seat.sql, **_parameters(seat)).all()
    if seat.settings.same_person == "all" or len(rows) == most:
        return len(rows)
    return len({row.person or row.face_id for row in rows})


def may_get_more(seat: Seat) -> bool:
    """Whether others hold a face that this rater could take, or the planner may yet add one."""
    faces = select(Face.id).where(Face.study_id == _STUDY, _unseen(seat.settings.same_person))
    if seat.design == "learn" and _unplanned_budget(seat) > 0:
        set_aside = exists().where(QueueEntry.face_id == Face.id, ~queue.RATABLE)
        faces = faces.where(~Face.excluded, Face.check_age.is_(None), ~set_aside)
    else:
        faces = faces.where(Face.id.in_(select(Trial.face_id).where(HELD, Trial.kind == "main")))
    return seat.sql.scalar(faces.limit(1), _parameters(seat)) is not None


def _unplanned_budget(seat: Seat) -> int:
    spent = seat.spent_before + seat.spending
    return seat.settings.budget - spent - queue.open_slots(seat.session, seat.study_id)


def _queued_face(seat: Seat) -> int | None:
    rule, parameters = seat.settings.same_person, _parameters(seat)
    first = _open(rule, 1).run(seat.sql, **parameters).first()
    if first is None or first.condition is None:
        return first.face_id if first else None
    shown: dict[str, int] = dict(_CONDITIONS_SHOWN.run(seat.sql, **parameters).all())
    fewest = min(shown.values()) if len(shown) > 1 else 0
    if shown.get(first.condition, 0) - fewest < _CONDITION_LEAD:
        return first.face_id
    candidates = _open(rule, _CANDIDATES).run(seat.sql, **parameters).all()
    behind = min(candidates, key=lambda each: shown.get(each.condition, 0))
    if shown.get(behind.condition, 0) < shown[first.condition] or len(shown) == 1:
        return behind.face_id
    # The head of the queue holds one condition only: look further for the one that is behind.
    wanted = min(shown, key=shown.__getitem__)
    further = _open(rule, 1, of_condition=True).run(seat.sql, wanted=wanted, **parameters)
    return further.scalar() or first.face_id


def _first(seat: Seat, faces: Prepared) -> int | None:
    return faces.run(seat.sql, **_parameters(seat)).scalar()


def _parameters(seat: Seat) -> dict[str, Any]:
    spacing = max(_FEWEST_FACES_BETWEEN_REPEATS, min(10, (seat.settings.repeat_every or 0) // 2))
    return {
        "rater": seat.rater_id,
        "study": seat.study_id,
        "recent": seat.next_position - seat.settings.person_gap,
        "long_ago": seat.next_position - spacing,
    }


def _unseen(same_person: str) -> ColumnElement[bool]:
    """The rater has not had this face, and the rule for one person's photos allows it."""
    own = _Own.rater_id == _RATER
    of_face = exists().where(own, _Own.face_id == Face.id)
    people = select(_Twin.person).join(_Own, _Own.face_id == _Twin.id)
    people = people.where(own, _Twin.person.is_not(None))
    person_allowed: ColumnElement[bool]
    if same_person == "all":
        person_allowed = Face.person.not_in(people.where(_Own.position >= bindparam("recent")))
    else:  # an expired trial may have been seen, so it bars the person's other photos
        person_allowed = Face.person.not_in(people) | of_face
    return (Face.person.is_(None) | person_allowed) & ~of_face.where(_Own.state != "expired")


@cache
def _open(same_person: str, limit: int, *, of_condition: bool = False) -> Prepared:
    """Least rated first. `shuffle` is drawn anew at each reservation, so orders never repeat."""
    faces = (
        select(QueueEntry.face_id, Face.condition, Face.person)
        .join(Face)
        .where(QueueEntry.study_id == _STUDY, queue.OPEN, _unseen(same_person))
        .order_by(QueueEntry.priority, QueueEntry.taken, QueueEntry.shuffle)
        .limit(limit)
    )
    return Prepared(faces.where(Face.condition == bindparam("wanted")) if of_condition else faces)


@cache
def _check(same_person: str) -> Prepared:
    usable = (Face.study_id == _STUDY, Face.check_age.is_not(None), ~Face.excluded)
    faces = select(Face.id).where(*usable, _unseen(same_person))
    return Prepared(faces.order_by(func.random()).limit(1))


_CONDITIONS_SHOWN = Prepared(
    select(Face.condition, func.count())
    .join(Trial, Trial.face_id == Face.id)
    .where(Trial.rater_id == _RATER, Trial.kind == "main", Trial.state != "expired")
    .where(Face.condition.is_not(None))
    .group_by(Face.condition)
)
_REPEAT = Prepared(
    select(Trial.face_id)
    .join(Face, Trial.face_id == Face.id)
    .where(Trial.rater_id == _RATER, COUNTED, Trial.position < bindparam("long_ago"))
    .where(~Face.excluded)
    .where(~exists().where(_Own.rater_id == _RATER, _Own.face_id == Face.id, _Own.kind == "repeat"))
    .order_by(func.random())
    .limit(1)
)

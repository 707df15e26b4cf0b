"""Which faces wait for ratings, and how many each may still take.

The invariant: a face's `taken` is its counted ratings plus its live reservations, and nothing is
reserved unless `taken` is below `target`. Every change to either holds the study's lock.
"""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, insert, literal, select, update
from sqlalchemy.orm import Session

from agelens.db.tables import COUNTED, Face, QueueEntry, Study, Trial
from agelens.errors import NotFound

Faces = Collection[int] | Select[int]  # a few ids, or a query for any number

# A face is set aside once this many more raters could not rate it than could.
SKIPS_TO_SET_ASIDE = 3
RATABLE = (
    ~Face.excluded
    & Face.check_age.is_(None)
    & (QueueEntry.skips < QueueEntry.taken + SKIPS_TO_SET_ASIDE)
)
OPEN = (QueueEntry.taken < QueueEntry.target) & RATABLE

_HOLDS_A_SLOT = COUNTED | ((Trial.state == "reserved") & (Trial.kind == "main"))
_BATCH = 500


class Pick(NamedTuple):
    face_id: int
    target: int  # the ratings it should have in all, those it has included
    strategy: str
    reason: str
    priority: int = 0


def lock(session: Session, study_id: int) -> Study:
    """Hold the study until the transaction ends. On SQLite a writer is alone already."""
    session.flush()
    study = session.get(
        Study, study_id, with_for_update={"key_share": True}, populate_existing=True
    )
    if study is None:
        raise NotFound("There is no such study.")
    return study


def add(session: Session, study_id: int, picks: Iterable[Pick]) -> None:
    """Queue faces, or raise the target of queued ones, which keep their first reason."""
    lock(session, study_id)
    remaining = iter(picks)
    while batch := {pick.face_id: pick for pick in islice(remaining, _BATCH)}:
        in_batch = QueueEntry.face_id.in_(list(batch))
        for entry in session.scalars(select(QueueEntry).where(in_batch)):
            pick = batch.pop(entry.face_id)
            if pick.target > entry.target:
                entry.target, entry.priority = pick.target, pick.priority
        # A face may have been erased or excluded since it was picked.
        usable = session.scalars(select(Face.id).where(Face.id.in_(batch), ~Face.excluded))
        if rows := [{"study_id": study_id, **batch[face]._asdict()} for face in usable]:
            session.execute(insert(QueueEntry), rows)
        _recount(session, in_batch)


def open_slots(session: Session, study_id: int) -> int:
    """How many more ratings the queue can hand out."""
    free = func.sum(QueueEntry.target - QueueEntry.taken)
    return session.scalar(select(free).join(Face).where(QueueEntry.study_id == study_id, OPEN)) or 0


def retarget(session: Session, study_id: int, old: int, new: int) -> None:
    _set_target(session, new, QueueEntry.study_id == study_id, QueueEntry.target == old)


def reconcile(session: Session, study: Study, faces: Faces | None = None) -> None:
    """Work out the queue's counts afresh, after any change but a rater's own answer."""
    session.flush()
    if study.design == "survey":
        _queue_every_face(session, study)
    _recount(
        session, QueueEntry.study_id == study.id if faces is None else QueueEntry.face_id.in_(faces)
    )


def recount(session: Session, study_id: int, faces: Faces) -> None:
    """For a change that is made in batches, each of which touches a few faces."""
    lock(session, study_id)
    _recount(session, QueueEntry.face_id.in_(faces))


def _queue_every_face(session: Session, study: Study) -> None:
    settings, in_study = study.settings, QueueEntry.study_id == study.id
    if settings.interval_width is None:
        target = settings.ratings_per_face
        _set_target(session, target, in_study, QueueEntry.target != target)
    else:
        target = settings.min_ratings  # the stopping rule raises it from there
    new = select(
        Face.id,
        Face.study_id,
        _random_fraction(session),
        literal(target),
        literal("survey"),
        literal("A survey rates every face."),
    ).where(Face.study_id == study.id, ~exists().where(QueueEntry.face_id == Face.id))
    columns = ["face_id", "study_id", "shuffle", "target", "strategy", "reason"]
    session.execute(insert(QueueEntry).from_select(columns, new))


def _random_fraction(session: Session) -> ColumnElement[float]:
    if session.connection().dialect.name == "sqlite":  # its random() is a signed 64-bit integer
        return func.random() / 2.0**64 + 0.5
    return func.random()


def _set_target(session: Session, target: int, *where: ColumnElement[bool]) -> None:
    session.connection().execute(update(QueueEntry).where(*where).values(target=target))


def _recount(session: Session, where: ColumnElement[bool]) -> None:
    session.flush()
    of_face = select(func.count(Trial.id)).where(Trial.face_id == QueueEntry.face_id)
    taken = of_face.where(_HOLDS_A_SLOT).scalar_subquery()
    skipped = (Trial.state == "skipped") & (Trial.kind == "main") & Trial.excluded.is_(None)
    skips = of_face.where(skipped).scalar_subquery()
    session.connection().execute(
        update(QueueEntry)
        .where(where, (QueueEntry.taken != taken) | (QueueEntry.skips != skips))
        .values(taken=taken, skips=skips)
    )

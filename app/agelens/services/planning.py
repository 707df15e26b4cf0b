"""Choosing which faces get rated: automatically under `learn` and `paper`, or on request."""

from collections.abc import Iterable, Sequence

import numpy as np
from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import COUNTED, Face, Job, QueueEntry, Study, Trial
from agelens.errors import Conflict, InvalidInput, NotEnoughData
from agelens.learning.selection.planner import PANEL, REPRESENTATIVES, next_round, round_size
from agelens.learning.selection.pool import Pick
from agelens.learning.selection.strategies import strategy_named
from agelens.services import features, jobs, queue, studies
from agelens.services.pacing import paced
from agelens.services.pools import StudyPool, load_pool
from agelens.services.progress import Progress, portion, silent
from agelens.wording import plural

MAX_COUNT = 10_000
BY_HAND = 0  # the priority of faces chosen on request; automatic rounds count from 1
_FEWEST_FRESH = 20


def plan(db: Database, study_id: int, *, progress: Progress = silent) -> str | None:
    """Top up the queue. While it is deep enough, this costs a few small queries."""
    queued = 0
    for _ in range(2):  # the opening round of `learn` is too small to last
        with db.read() as session:
            study = studies.get(session, study_id)
            wanted = _wanted(session, study)
        if wanted <= 0:
            break
        state = _load(db, study, progress)
        if not len(state.face_ids):
            break
        rng = _generator(study, state)
        if study.design == "paper":
            picks = strategy_named("clusters")(state.pool, wanted, rng)
            chosen = {"clusters": _with_raters(study, picks)}
        else:
            opening, budget = not state.has_panel, study.settings.budget
            chosen = next_round(
                state.pool, budget=budget, unplanned=wanted, opening=opening, rng=rng
            )
        queued += _enqueue(db, study_id, state, enumerate(chosen.items(), state.next_priority))
    return f"Queued {queued:,} ratings." if queued else None


def choose(
    db: Database,
    study_id: int,
    *,
    count: int | None = None,
    strategy: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Queue faces that are neither rated nor queued, ahead of the rest, and name them."""
    with db.read() as session:
        study = studies.get(session, study_id)
    _check_choice(study, count=count, strategy=strategy)
    if count is None:
        count = study.settings.representatives if study.design == "paper" else REPRESENTATIVES
    _withdraw_unused_plan(db, study_id)
    state = _load(db, study, progress)
    if not len(state.face_ids):
        raise NotEnoughData("This study has no faces yet. Import some first.")
    begun = study.design == "learn" and state.pool.planned.any()
    strategy = strategy or ("variance" if begun else "clusters")
    picks = _with_raters(
        study, strategy_named(strategy)(state.pool, count, _generator(study, state))
    )
    _enqueue(db, study_id, state, [(BY_HAND, (strategy, picks))])
    with db.write() as session:
        studies.data_changed(session, study_id, faces=())
    with db.read() as session:
        in_queue = select(Face.id, Face.name).join(QueueEntry).where(Face.study_id == study_id)
        names = dict(session.execute(in_queue).all())
    return [names[id_] for pick in picks if (id_ := state.face_ids[pick.face]) in names]


def request_choice(
    session: Session, study: Study, *, count: int | None, strategy: str | None
) -> Job:
    """Have the worker do `choose`."""
    _check_choice(study, count=count, strategy=strategy)
    return jobs.request(session, study.id, "select", count=count, strategy=strategy)


def choose_as_job(
    db: Database, study_id: int, *, count: int | None, strategy: str | None, progress: Progress
) -> str:
    return describe_choice(choose(db, study_id, count=count, strategy=strategy, progress=progress))


def describe_choice(names: Sequence[str]) -> str:
    if not names:
        return "Every face is rated or queued already."
    return f"Queued {plural(len(names), 'face')}."


def _check_choice(study: Study, *, count: int | None, strategy: str | None) -> None:
    if study.design == "survey":
        raise Conflict("A survey rates every face, so all of its faces are queued already.")
    if count is not None and not 1 <= count <= MAX_COUNT:
        raise InvalidInput(f"Choose from 1 to {MAX_COUNT:,} faces at a time.")
    if strategy is not None:
        strategy_named(strategy)


def _wanted(session: Session, study: Study) -> int:
    """Faces (`paper`) or ratings (`learn`) that may be added now."""
    entries = select(func.count()).select_from(QueueEntry).join(Face)
    entries = entries.where(QueueEntry.study_id == study.id)

    def unqueued_faces() -> bool:
        queued = exists().where(QueueEntry.face_id == Face.id)
        rated = exists().where(Trial.face_id == Face.id, COUNTED)
        usable = (Face.study_id == study.id) & ~Face.excluded & Face.check_age.is_(None)
        return session.scalar(select(Face.id).where(usable, ~queued, ~rated).limit(1)) is not None

    if study.design == "paper":
        if session.scalar(entries.where(QueueEntry.priority == BY_HAND)):
            return 0  # the admin has taken over the choice
        missing = study.settings.representatives - (
            session.scalar(entries.where(queue.RATABLE)) or 0
        )
        return missing if missing > 0 and unqueued_faces() else 0
    if study.design != "learn":
        return 0
    open_slots = queue.open_slots(session, study.id)
    unplanned = study.settings.budget - study.spent - open_slots
    if unplanned <= 0 or open_slots < round_size(study.settings.budget):
        return unplanned
    # Slots that wait for a second rater are no use to those who are here already.
    fresh = session.scalar(entries.where(queue.OPEN, QueueEntry.taken == 0)) or 0
    return unplanned if fresh < _FEWEST_FRESH and unqueued_faces() else 0


def _withdraw_unused_plan(db: Database, study_id: int) -> None:
    """Until someone rates, the automatic choice gives way to one made on request."""
    with db.write() as session:
        if queue.lock(session, study_id).spent == 0:
            automatic = (QueueEntry.priority != BY_HAND) & (QueueEntry.skips == 0)
            session.execute(delete(QueueEntry).where(QueueEntry.study_id == study_id, automatic))


def _load(db: Database, study: Study, progress: Progress) -> StudyPool:
    features.ensure(db, study.id, progress=portion(progress, 0, 0.8))
    progress(0.8, "Choosing faces")
    with db.read() as session:
        return load_pool(session, study)


def _generator(study: Study, state: StudyPool) -> np.random.Generator:
    """The same faces in the same state give the same choice."""
    return np.random.default_rng([study.id, int(state.pool.planned.sum())])


def _with_raters(study: Study, picks: list[Pick]) -> list[Pick]:
    ratings = study.settings.ratings_per_face if study.design == "paper" else 1
    return [Pick(pick.face, pick.reason, ratings) for pick in picks]


def _enqueue(
    db: Database,
    study_id: int,
    state: StudyPool,
    groups: Iterable[tuple[int, tuple[str, list[Pick]]]],
) -> int:
    """Takes (priority, (strategy, picks)), and returns the number of ratings added."""
    entries: dict[int, queue.Pick] = {}
    added = 0
    for priority, (strategy, picks) in groups:
        for pick in picks:
            earlier = int(state.waiting_at[pick.face])
            entry = entries.get(pick.face) or queue.Pick(
                face_id=int(state.face_ids[pick.face]),
                target=int(state.pool.planned[pick.face]),
                strategy=strategy,
                reason=f"{pick.reason}.",
                priority=priority if earlier < 0 else earlier,
            )
            entries[pick.face] = entry._replace(target=entry.target + pick.ratings)
            added += pick.ratings
    rows = list(entries.values())
    for part in paced(db, len(rows)):
        with db.write() as session:
            batch = rows[part]
            queue.add(session, study_id, batch)
            # A queued face keeps its first reason, but the panel has to be known in full.
            if panel := [row for row in batch if row.strategy == PANEL]:
                drawn = update(QueueEntry).where(
                    QueueEntry.face_id.in_(row.face_id for row in panel)
                )
                session.execute(drawn.values(strategy=PANEL, reason=panel[0].reason))
    return added

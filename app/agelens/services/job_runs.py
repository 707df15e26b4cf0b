"""A job's life in a worker's hands: claimed, reported on, ended, or taken from a dead worker."""

import socket
import uuid
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.tables import Job, Study, Worker
from agelens.services import jobs

_MOST_WORKERS_LOST = 3
# These would only repeat the work of the jobs that bring faces and features in.
_NEED_FEATURES = {"plan", "select", "simulate", "train", "map"}
_SUPPLY_FEATURES = {"import", "demo", "features"}


class Run(NamedTuple):
    """One attempt at a job. Only the newest attempt may write to the job's row."""

    job_id: int
    attempt: int


def startable(session: Session, study_id: int | None = None) -> list[Job]:
    """The waiting jobs whose turn it is: a study runs one of each kind at a time."""
    query = select(Job).where(Job.state.in_(("waiting", "running"))).order_by(Job.id)
    if study_id is not None:
        query = query.where(Job.study_id == study_id)
    unfinished = session.scalars(query).all()
    busy = {(job.study_id, job.kind) for job in unfinished if job.state == "running"}
    supplying = {job.study_id for job in unfinished if job.kind in _SUPPLY_FEATURES}
    ready = []
    for job in unfinished:
        held_up = job.kind in _NEED_FEATURES and job.study_id in supplying
        if job.state == "waiting" and (job.study_id, job.kind) not in busy and not held_up:
            busy.add((job.study_id, job.kind))
            ready.append(job)
    return ready


def claim(session: Session, run: Run, worker_id: str) -> Job | None:
    job = _current(session, run, "waiting")
    if job is None:
        return None
    if job not in startable(session, job.study_id):
        jobs.requeue(job)  # its turn has passed; a new attempt is offered when it comes again
        return None
    job.state, job.worker_id, job.started_at = "running", worker_id, now()
    job.revision = session.scalar(select(Study.revision).where(Study.id == job.study_id))
    return job


def is_wanted(session: Session, run: Run) -> bool:
    job = session.get(Job, run.job_id)
    return job is not None and (job.attempt, job.state) == (run.attempt, "running")


def report(session: Session, run: Run, fraction: float, step: str) -> bool:
    """False once the job has been cancelled, erased or given to another worker."""
    if job := _current(session, run, "running"):
        job.progress, job.message = float(fraction), step
    return job is not None


def end(session: Session, run: Run, state: str, message: str) -> None:
    if job := _current(session, run, "running"):
        job.state, job.message, job.finished_at = state, message, now()
        if state == "done":
            job.progress = 1.0


def new_worker_id() -> str:
    return f"{socket.gethostname()}/{uuid.uuid4().hex}"


def has_live_worker_here(session: Session) -> bool:
    here = Worker.id.startswith(f"{socket.gethostname()}/", autoescape=True)
    return session.scalar(select(Worker.id).where(here, _is_alive()).limit(1)) is not None


def beat(session: Session, worker_id: str) -> None:
    session.merge(Worker(id=worker_id, seen_at=now()))


def retire(session: Session, worker_id: str) -> None:
    """On a clean stop, hand the worker's jobs back at once."""
    running = select(Job).where(Job.state == "running", Job.worker_id == worker_id)
    for job in session.scalars(running.with_for_update()):
        jobs.requeue(job)
    session.merge(Worker(id=worker_id, seen_at=datetime(2000, 1, 1)))


def dead_workers(session: Session) -> list[str]:
    return list(session.scalars(select(Worker.id).where(~_is_alive())))


def forget(session: Session, worker_ids: list[str]) -> None:
    session.execute(delete(Worker).where(Worker.id.in_(worker_ids), ~_is_alive()))


def reclaim(session: Session) -> None:
    """Take jobs back from workers that have fallen silent."""
    live = select(Worker.id).where(_is_alive())
    orphans = select(Job).where(Job.state == "running", Job.worker_id.not_in(live))
    for job in session.scalars(orphans.with_for_update()):
        job.workers_lost += 1
        if job.workers_lost < _MOST_WORKERS_LOST:
            jobs.requeue(job)
        else:
            job.state, job.finished_at = "failed", now()
            job.message = f"{job.workers_lost} workers died on this job. Is there enough memory?"


def _is_alive() -> ColumnElement[bool]:
    return Worker.seen_at > now() - jobs.WORKER_SILENCE


def _current(session: Session, run: Run, state: str) -> Job | None:
    job = session.get(Job, run.job_id, with_for_update=True)
    return job if job and (job.attempt, job.state) == (run.attempt, state) else None

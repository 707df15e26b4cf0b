"""Asking for background work, and the record of how it went."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.tables import Job, Worker
from agelens.errors import Conflict, NotFound

# A worker that has been silent for this long is taken for dead, and its jobs go to another.
WORKER_SILENCE = timedelta(seconds=15)

TITLES = {
    "analyse": "Update statistics",
    "demo": "Build the demo",
    "features": "Compute features",
    "import": "Import",
    "map": "Draw the map",
    "plan": "Choose faces",
    "select": "Choose more faces",
    "simulate": "Simulate designs",
    "train": "Retrain",
}


def request(
    session: Session, study_id: int, kind: str, *, automatic: bool = False, **params: Any
) -> Job:
    """Record work for the worker, unless just the same work is waiting already."""
    waiting = select(Job).where(Job.study_id == study_id, Job.kind == kind, Job.state == "waiting")
    for job in session.scalars(waiting):
        if job.params == params:
            job.automatic = job.automatic and automatic
            return job
    if automatic:  # routine successes would bury everything else on the jobs page
        routine = (Job.study_id == study_id, Job.kind == kind, Job.automatic, Job.state == "done")
        newest = session.scalar(select(func.max(Job.id)).where(*routine))
        session.execute(delete(Job).where(*routine, Job.id < (newest or 0)))
    job = Job(study_id=study_id, kind=kind, params=params, automatic=automatic)
    session.add(job)
    session.flush()
    return job


def get(session: Session, job_id: int, *, lock: bool = False) -> Job:
    job = session.get(Job, job_id, with_for_update=lock)
    if job is None:
        raise NotFound("There is no such job.")
    return job


def latest(session: Session, study_id: int, kind: str) -> Job | None:
    of_kind = select(Job).where(Job.study_id == study_id, Job.kind == kind)
    return session.scalar(of_kind.order_by(Job.id.desc()).limit(1))


def recent(session: Session, *, limit: int = 100) -> Sequence[Job]:
    return session.scalars(select(Job).order_by(Job.id.desc()).limit(limit)).all()


def needing_attention(session: Session, study_id: int) -> Sequence[Job]:
    """Unfinished jobs, and failures that no later job of their kind has overtaken."""
    newest = select(func.max(Job.id)).where(Job.study_id == study_id).group_by(Job.kind)
    wanted = Job.state.in_(("waiting", "running")) | ((Job.state == "failed") & Job.id.in_(newest))
    query = select(Job).where(Job.study_id == study_id, wanted).order_by(Job.id)
    return session.scalars(query).all()


def cancel(session: Session, job_id: int) -> Job:
    """A running job stops at its next report of progress. A failed one is given up on."""
    job = get(session, job_id, lock=True)
    if job.unfinished:
        job.state, job.message, job.finished_at = "cancelled", "", now()
    elif job.state == "failed":
        job.state = "cancelled"
    return job


def retry(session: Session, job_id: int) -> Job:
    job = get(session, job_id, lock=True)
    if job.state not in ("failed", "cancelled"):
        raise Conflict("Only a failed or cancelled job can be tried again.")
    job.automatic, job.workers_lost = False, 0
    requeue(job)
    return job


def requeue(job: Job) -> None:
    """A new attempt: whoever still runs the old one is stopped at their next report."""
    job.attempt += 1
    job.state, job.progress, job.message = "waiting", 0.0, ""
    job.worker_id = job.started_at = job.finished_at = None


def live_workers(session: Session) -> int:
    alive = select(func.count(Worker.id)).where(Worker.seen_at > now() - WORKER_SILENCE)
    return session.scalar(alive) or 0

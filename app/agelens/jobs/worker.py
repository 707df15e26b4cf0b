"""The worker: offers waiting jobs to the queues, and looks after studies and dead workers."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from agelens.db.database import Database
from agelens.db.tables import Study
from agelens.jobs import heartbeat, workflows
from agelens.services import job_runs, jobs, upkeep
from agelens.services.erasure import erase
from agelens.services.intake import uploads
from agelens.services.rating import reservations

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_OFFER_AGAIN_AFTER = 60
_TIME_TO_ERASE = timedelta(minutes=10)


def work(db: Database, stop: threading.Event) -> None:
    """Runs until `stop` is set. The caller then ends the process, and any job in progress."""
    with heartbeat.alive(db) as worker_id:
        workflows.launch(db, worker_id)
        log.info("Worker ready: %s", worker_id)
        offered: dict[tuple[int, int], float] = {}
        chores: dict[Callable[[], None], float] = {
            lambda: _offer_jobs(db, offered): 0,
            lambda: _tend_studies(db): 1,
            lambda: _take_over_from_the_dead(db, worker_id): 3,
            lambda: _expire_reservations(db): 30,
            lambda: erase.purge_if_overdue(db, _TIME_TO_ERASE): 300,
            lambda: uploads.discard_stale(db): 3600,
            _forget_old_workflows: 300,
        }
        due = dict.fromkeys(chores, 0.0)
        while not stop.wait(_TICK_SECONDS):
            for chore, seconds in chores.items():
                if time.monotonic() >= due[chore]:
                    due[chore] = time.monotonic() + seconds
                    try:
                        chore()
                    except Exception:  # a full disk or a restarting database may pass
                        log.exception("The worker will try again")
                        due[chore] += 5


def _offer_jobs(db: Database, offered: dict[tuple[int, int], float]) -> None:
    with db.read() as session:
        ready = {(job.id, job.attempt): job for job in job_runs.startable(session)}
    for run in offered.keys() - ready.keys():
        del offered[run]
    for run, job in ready.items():
        if run not in offered:
            workflows.offer(job)
            offered[run] = time.monotonic()
        elif time.monotonic() - offered[run] > _OFFER_AGAIN_AFTER:
            # The queue may just be long, but its workflow may also have failed before the claim.
            with db.write() as session:
                if (current := jobs.get(session, job.id, lock=True)).state == "waiting":
                    jobs.requeue(current)


def _tend_studies(db: Database) -> None:
    with db.read() as session:
        study_ids = session.scalars(select(Study.id)).all()
    for study_id in study_ids:
        upkeep.request_due(db, study_id)


def _take_over_from_the_dead(db: Database, worker_id: str) -> None:
    with db.write() as session:
        # After a laptop's sleep or a long erasure, it would otherwise take itself for dead.
        job_runs.beat(session, worker_id)
        job_runs.reclaim(session)
        dead = job_runs.dead_workers(session)
    if dead:
        workflows.recover(dead)
        with db.write() as session:  # only now, in case this worker dies too
            job_runs.forget(session, dead)


def _expire_reservations(db: Database) -> None:
    with db.read() as session:
        study_ids = reservations.studies_with_reservations(session)
    for study_id in study_ids:
        with db.write() as session:
            reservations.expire_in_study(session, study_id)


def _forget_old_workflows() -> None:
    workflows.forget_finished((datetime.now(UTC) - timedelta(days=1)).isoformat())

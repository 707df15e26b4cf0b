"""Jobs done in the calling process, for commands that must not depend on a worker."""

import time

from agelens.db.database import Database
from agelens.errors import UserError
from agelens.jobs import handlers, heartbeat
from agelens.services import job_runs, jobs, upkeep
from agelens.services.job_runs import Run
from agelens.services.progress import Progress, silent


def finish(db: Database, study_id: int, *, progress: Progress = silent) -> None:
    """Do the study's waiting jobs and the upkeep that follows them, short of retraining."""
    with heartbeat.alive(db) as worker_id:
        _drain(db, study_id, worker_id, progress)
        upkeep.request_due(db, study_id, kinds=("analyse", "plan"), rest=False)
        _drain(db, study_id, worker_id, progress)


def _drain(db: Database, study_id: int, worker_id: str, progress: Progress) -> None:
    # Jobs that a live worker adds meanwhile are not waited for, or a busy study would never end.
    with db.read() as session:
        awaited = {job.id for job in jobs.needing_attention(session, study_id) if job.unfinished}
    while True:
        with db.write() as session:
            job_runs.reclaim(session)
            ready = job_runs.startable(session, study_id)
            job = ready and job_runs.claim(session, Run(ready[0].id, ready[0].attempt), worker_id)
            others = [
                each for each in jobs.needing_attention(session, study_id) if each.id in awaited
            ]
        if job:
            if failure := handlers.perform(db, job, watcher=progress):
                raise UserError(failure)
        elif not others:
            return
        elif others[0].state == "failed":
            raise UserError(others[0].message)
        else:
            progress(others[0].progress, others[0].message or "Waiting for the worker")
            time.sleep(0.2)

"""The DBOS workflows. They carry ids alone: the state of a job lives in our own table."""

import threading
import time
from contextlib import suppress
from functools import partial

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy.exc import DBAPIError

from agelens.db.database import Database
from agelens.db.tables import Job
from agelens.errors import Unavailable, UserError
from agelens.jobs import handlers
from agelens.services import features, job_runs
from agelens.services.job_runs import Run
from agelens.services.progress import Progress

# Upkeep has a queue of its own, so that a long import never keeps raters waiting for faces.
_QUEUE_OF = {"analyse": "upkeep", "plan": "upkeep", "features": "fan-out"}
_AT_ONCE = {"upkeep": 2, "long": 2, "fan-out": 4, "chunks": 2}

_db: Database
_extracting = threading.Lock()  # a chunk uses every core; the second only waits at hand


def launch(db: Database, worker_id: str) -> None:
    global _db
    _db = db
    system_url = db.url.set(database=f"{db.path}.jobs") if db.is_sqlite else db.url
    DBOS(
        config={
            "name": "agelens",
            "system_database_url": system_url.render_as_string(hide_password=False),
            "application_version": "1",  # pinned, or an upgrade would strand queued work
            "executor_id": worker_id,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
            "sys_db_pool_size": 8,
        }
    )
    DBOS.launch()
    for name, at_once in _AT_ONCE.items():
        interval = 0.25 if name == "chunks" else 1.0
        DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=interval)


def offer(job: Job) -> None:
    """Queue this attempt for whichever worker is free. Offering it again does nothing."""
    queue = _QUEUE_OF.get(job.kind, "long")
    # The time keeps ids apart when a restored database counts its jobs from an earlier point.
    with SetWorkflowID(f"job-{job.id}-{job.attempt}-{job.created_at:%Y%m%d%H%M%S%f}"):
        DBOS.enqueue_workflow(queue, run_job, job.id, job.attempt)
    DBOS.wake_queue(queue)


def recover(dead_workers: list[str]) -> None:
    """Queue again what they had taken. Attempts that are no longer wanted end at once."""
    DBOS.recover_workflows(dead_workers)


def forget_finished(before: str) -> None:
    ended = DBOS.list_workflows(
        status=["SUCCESS", "ERROR", "CANCELLED"],
        completed_before=before,
        limit=500,
        load_input=False,
        load_output=False,
    )
    DBOS.delete_workflows([each.workflow_id for each in ended])


@DBOS.workflow()
def run_job(job_id: int, attempt: int) -> None:
    """Not split into steps: a rerun is a new attempt, and services skip what is already stored."""
    run = Run(job_id, attempt)
    with _db.write() as session:
        job = job_runs.claim(session, run, DBOS.executor_id)
    if job is None:
        return
    handler = partial(_fan_out, run) if job.kind == "features" else None
    try:
        handlers.perform(_db, job, handler=handler)
    except (Unavailable, DBAPIError):
        _fail_once_possible(run)


def _fail_once_possible(run: Run) -> None:
    """Its worker lives on, so nobody else would ever end the job."""
    while True:
        time.sleep(1)
        with suppress(Unavailable, DBAPIError), _db.write() as session:
            reason = "The database was out of reach, or its disk was full."
            job_runs.end(session, run, "failed", reason)
            return


def _fan_out(run: Run, db: Database, study_id: int, *, progress: Progress) -> None:
    chunks = [
        DBOS.enqueue_workflow("chunks", extract_chunk, *run, study_id, first, last)
        for first, last in features.pending_chunks(db, study_id)
    ]
    for done, chunk in enumerate(chunks):
        progress(done / len(chunks), f"Part {done + 1} of {len(chunks)}")
        if failure := chunk.get_result(polling_interval_sec=0.2):
            raise UserError(failure)


@DBOS.workflow()
def extract_chunk(job_id: int, attempt: int, study_id: int, first: int, last: int) -> str | None:
    """Returns the reason if it failed."""
    with _extracting:
        with _db.read() as session:
            if not job_runs.is_wanted(session, Run(job_id, attempt)):
                return None
        try:
            features.extract_chunk(_db, study_id, first, last)
        except UserError as error:
            return str(error)
    return None

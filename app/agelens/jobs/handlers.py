"""Which service does each kind of job, and how one attempt is run and recorded."""

import logging
import time
from collections.abc import Callable
from pkgutil import resolve_name

from agelens.db.database import Database
from agelens.db.tables import Job
from agelens.errors import NotEnoughData, UserError
from agelens.services import job_runs
from agelens.services.job_runs import Run
from agelens.services.progress import Cancelled, Progress, silent

Handler = Callable[..., object]

# By name, so that a worker loads a job's libraries only when it first needs them.
HANDLERS = {
    "analyse": "agelens.services.analysis.update:analyse",
    "demo": "agelens.services.demo.build:build_demo",
    "features": "agelens.services.features:ensure",
    "import": "agelens.services.intake.uploads:run_import",
    "map": "agelens.services.collection_map:draw",
    "plan": "agelens.jobs.handlers:plan",
    "select": "agelens.services.planning:choose_as_job",
    "simulate": "agelens.services.simulation.jobs:run",
    "train": "agelens.services.training:train",
}
_SECONDS_BETWEEN_REPORTS = 0.4

log = logging.getLogger(__name__)


def plan(db: Database, study_id: int, *, progress: Progress) -> object:
    from agelens.services import planning, stopping, studies

    with db.read() as session:
        is_survey = studies.get(session, study_id).design == "survey"
    handler: Handler = stopping.review if is_survey else planning.plan
    return handler(db, study_id, progress=progress)


def perform(
    db: Database, job: Job, *, handler: Handler | None = None, watcher: Progress = silent
) -> str | None:
    """Run a claimed job and record how it ended. Returns the reason if it failed."""
    run = Run(job.id, job.attempt)
    try:
        handler = handler or resolve_name(HANDLERS[job.kind])
        result = handler(db, job.study_id, progress=_reporter(db, run, watcher), **job.params)
        state, message = "done", result if isinstance(result, str) else ""
    except Cancelled:
        return None
    except UserError as error:
        too_early = job.automatic and isinstance(error, NotEnoughData)
        state, message = "done" if too_early else "failed", str(error)
    except Exception as error:
        log.exception("Job %s (%s) failed", job.id, job.kind)
        state, message = "failed", f"Unexpected {type(error).__name__}: see the worker's log."
    with db.write() as session:
        job_runs.end(session, run, state, message)
    return message if state == "failed" else None


def _reporter(db: Database, run: Run, watcher: Progress) -> Progress:
    last_written = 0.0

    def report(fraction: float, step: str) -> None:
        nonlocal last_written
        watcher(fraction, step)
        if time.monotonic() - last_written < _SECONDS_BETWEEN_REPORTS:
            return
        last_written = time.monotonic()
        with db.write() as session:
            wanted = job_runs.report(session, run, fraction, step)
        if not wanted:
            raise Cancelled

    return report

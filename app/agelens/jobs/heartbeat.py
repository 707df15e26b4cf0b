"""Shows that this process is alive, so that its jobs are left to it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from agelens.db.database import Database
from agelens.services import job_runs
from agelens.services.jobs import WORKER_SILENCE

log = logging.getLogger(__name__)


@contextmanager
def alive(db: Database) -> Iterator[str]:
    """Yields the id under which this process may claim jobs."""
    worker_id, stop = job_runs.new_worker_id(), threading.Event()

    def beat() -> None:
        with db.write() as session:
            job_runs.beat(session, worker_id)

    def keep_beating() -> None:
        while not stop.wait(WORKER_SILENCE.total_seconds() / 5):
            try:
                beat()
            except Exception as error:
                log.warning("Cannot reach the database: %s", error)

    beat()
    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield worker_id
    finally:
        stop.set()
        thread.join()
        with db.write() as session:
            job_runs.retire(session, worker_id)

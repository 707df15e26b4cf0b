"""The worker's process: how it is started, kept running and stopped."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from agelens.cli import context
from agelens.errors import Unavailable
from agelens.services import job_runs

_SECONDS_TO_STOP = 8
_SECONDS_BEFORE_RESTART = 2


def work(*, attached: bool) -> None:
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())
    if attached:
        threading.Thread(target=_stop_with_the_server, args=(stop,), daemon=True).start()
        # On a shared machine raters come first, and the maths leaves the server a core.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
        if hasattr(os, "nice"):
            os.nice(10)
    # SQLite lets go of the interpreter at every row. Beside a computing thread, a writer would
    # wait the default 5 ms to get it back each time, with the database locked against raters.
    sys.setswitchinterval(0.00005)
    logging.basicConfig(format="%(asctime)s worker %(levelname)s %(message)s")
    logging.getLogger("agelens").setLevel(logging.WARNING if attached else logging.INFO)

    from agelens.jobs import worker

    with context.database() as db:
        worker.work(db, stop)
    # A job may be deep in a computation. It has been handed back, and is safe to cut off.
    os._exit(0)


def check() -> None:
    with context.database() as db, db.read() as session:
        if not job_runs.has_live_worker_here(session):
            raise Unavailable("No worker on this machine is alive.")


@contextmanager
def attached_worker() -> Iterator[None]:
    """Keep a worker running for as long as the block does."""
    command = [sys.executable, "-P", "-m", "agelens.cli", "worker", "--attached"]
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            # In a group of its own, so that Ctrl-C reaches the server alone, which stops it.
            with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as child:
                while child.poll() is None and not stop.wait(0.5):
                    pass
                try:
                    child.communicate(timeout=_SECONDS_TO_STOP)  # closes its standard input
                except subprocess.TimeoutExpired:
                    child.kill()
            if not stop.wait(_SECONDS_BEFORE_RESTART):
                context.say(f"The worker ended with status {child.returncode}; starting another.")

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _stop_with_the_server(stop: threading.Event) -> None:
    """The pipe closes however the server ends, SIGKILL included."""
    os.read(sys.stdin.fileno(), 1)
    stop.set()

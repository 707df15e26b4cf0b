"""Speed and memory of the ratings export over HTTP, and how long backup and erasure take."""

import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx
import psutil
from sqlalchemy import update

from agelens.clock import now
from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.db.tables import Trial
from agelens.services.backups.backup import back_up
from agelens.services.backups.restore import restore
from agelens.services.erasure.erase import erase
from agelens.services.erasure.subjects import Request
from benchmarks import large_study
from tests.support.processes import Server
from tests.support.rich_study import add_rich_study
from tests.support.site import token_for

SMALL, LARGE = 100_000, large_study.RATERS * (large_study.RATINGS_EACH + 1)


def download(server: Server, token: str, study_id: int, file_format: str, rows: int) -> None:
    process = psutil.Process(server.process.pid)
    address = f"{server.url}/api/v1/studies/{study_id}/export/ratings.{file_format}"
    headers = {"Authorization": f"Bearer {token}"}
    began, cpu_before, size, peak = time.perf_counter(), sum(process.cpu_times()[:2]), 0, 0
    with httpx.stream("GET", address, headers=headers, timeout=None) as response:
        for chunk in response.raise_for_status().iter_bytes():
            size, peak = size + len(chunk), max(peak, process.memory_info().rss)
    seconds, cpu = time.perf_counter() - began, sum(process.cpu_times()[:2]) - cpu_before
    print(
        f"{file_format:8}{rows:10,} rows {rows / seconds:9,.0f} a second {rows / cpu:9,.0f} a CPU "
        f"second {size / 1e6:5.0f} MB sent {peak / 1e6:5.0f} MB server memory"
    )


def timed(name: str, work: partial[object]) -> None:
    began, cpu_before = time.perf_counter(), time.process_time()
    work()
    print(
        f"{name}: {time.perf_counter() - began:.1f} s, {time.process_time() - cpu_before:.1f} CPU"
    )


def main(folder: Path) -> None:
    config = large_study.copy_to(folder / "data")
    with closing(open_database(config)) as db:
        small = add_rich_study(db, n_faces=2700, n_raters=500, per_rater=200, name="small")
        with db.write() as session:  # the simulated ratings have no times, which cost the most
            session.execute(update(Trial).values(rated_at=now()))
        token = token_for(db, "api", "admin")
        for file_format in ("csv", "jsonl", "parquet", "xlsx"):
            with Server(config, worker=False) as server:
                download(server, token, small.id, file_format, SMALL)
                if file_format != "xlsx":
                    download(server, token, large_study.STUDY_ID, file_format, LARGE)

        print(f"Database: {db.path.stat().st_size / 1e6:.0f} MB")
        backup, restored = folder / "backup", Config(data_dir=folder / "restored")
        timed("Backup", partial(back_up, db, backup, actor="benchmark"))
        timed("Restore", partial(restore, restored, backup, actor="benchmark"))
        timed(
            "Erasure", partial(erase, db, Request(small.id, small.face_ids[0]), actor="benchmark")
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

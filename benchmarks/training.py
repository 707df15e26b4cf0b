"""Training and prediction as the product does them, database included.

python -m benchmarks.training retrain [--faces N] [--rated N]
python -m benchmarks.training predict
"""

import argparse
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import agelens.cli  # noqa: F401 (sets up BLAS as for a command)
from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.services.intake.sources import from_paths, photo_files
from agelens.services.models import history, storage
from agelens.services.training import train
from benchmarks.common import DATA

STUDY_ID = 1
PHOTOS = 30
PHOTO_SOURCES = {"omi": "omi/images", "london": "london/photos.zip"}


def build(config: Config, faces: int, rated: int) -> None:
    """Made-up vectors of DINOv2's length, with three simulated ratings of each rated face."""
    from tests.support.trained_study import add_trainable_study

    db = open_database(config)
    add_trainable_study(db, faces, rated, features="dinov2", dims=1536, design="learn")
    db.close()


def retrain(db: Database) -> None:
    writes: list[float] = []

    untimed_write = db.write

    @contextmanager
    def timed_write():
        began = time.perf_counter()
        with untimed_write() as session:
            yield session
        writes.append(time.perf_counter() - began)

    db.write = timed_write
    starts: dict[str, tuple[float, float]] = {}

    def note_step(_fraction: float, step: str) -> None:
        starts.setdefault(step, (time.perf_counter(), time.process_time()))

    note_step(0, "Starting")
    print(train(db, STUDY_ID, progress=note_step))
    note_step(1, "Done")
    times = list(starts.values())
    spans = [*zip(starts, times, times[1:], strict=False), ("In all", times[0], times[-1])]
    for step, (wall, cpu), (wall_end, cpu_end) in spans:
        print(f"{step:32}{wall_end - wall:6.1f} s{cpu_end - cpu:6.1f} CPU-s")
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:.0f} MB")
    print(
        f"{len(writes)} write transactions: median {1000 * statistics.median(writes):.0f} ms, "
        f"longest {1000 * max(writes):.0f} ms"
    )
    with db.read() as session:
        size = len(storage.read_file(session, history.require_active(session, STUDY_ID)))
    print(f"Model file {size / 2**20:.1f} MB")


def predict(db: Database) -> None:
    """One photo at a time, over HTTP, from a real server."""
    import psutil

    from tests.support.processes import Server
    from tests.support.site import token_for

    train(db, STUDY_ID)
    headers = {"Authorization": f"Bearer {token_for(db, 'api', 'admin')}"}
    with (
        Server(db.config, worker=False) as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=120) as client,
    ):
        process = psutil.Process(server.process.pid)

        def seconds(photo: bytes, faces: str) -> float:
            began = time.perf_counter()
            address = f"/api/v1/studies/{STUDY_ID}/predict?faces={faces}"
            client.post(address, content=photo).raise_for_status()
            return time.perf_counter() - began

        for dataset, faces in (("omi", "largest"), ("london", "largest"), ("omi", "as-is")):
            with photo_files(from_paths([DATA / PHOTO_SOURCES[dataset]])) as files:
                first, *photos = (file.read() for file in files[:PHOTOS])
            cold, cpu = seconds(first, faces), sum(process.cpu_times()[:2])
            times = [1000 * seconds(photo, faces) for photo in photos]
            cpu = 1000 * (sum(process.cpu_times()[:2]) - cpu) / len(photos)
            print(
                f"{dataset}, {faces}: median {statistics.median(times):.0f} ms, slowest "
                f"{max(times):.0f} ms, {cpu:.0f} CPU-ms a photo; the first took {cold:.2f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("retrain", "predict"))
    parser.add_argument("--faces", type=int, default=27_000)
    parser.add_argument("--rated", type=int, default=5000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        config = Config(data_dir=Path(folder), database_url=None)
        with ProcessPoolExecutor(1) as elsewhere:  # so that its memory is not counted
            elsewhere.submit(build, config, arguments.faces, arguments.rated).result()
        db = open_database(config)
        (retrain if arguments.what == "retrain" else predict)(db)
        db.close()


if __name__ == "__main__":
    main()

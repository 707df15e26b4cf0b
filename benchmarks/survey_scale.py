"""The analysis job and the monitor at 27,000 faces and a million simulated ratings, and a tenth.

python -m benchmarks.survey_scale
"""

import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sqlalchemy.orm import Session

from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.services.analysis.update import analyse
from agelens.web.app import create_app
from tests.support import crowds
from tests.support.rated_study import add_study
from tests.support.site import signed_in

RATINGS_A_FACE, RATINGS_A_RATER = 37, 200


class TimedDatabase(Database):
    longest_write = 0.0

    @contextmanager
    def write(self) -> Iterator[Session]:
        started = time.process_time()
        with super().write() as session:
            yield session
        self.longest_write = max(self.longest_write, time.process_time() - started)


def build(folder: Path, n_faces: int) -> None:
    """Persons in two conditions, with real ages and raters' ages, so that every statistic runs."""
    rng = np.random.default_rng(0)
    real_age = np.repeat(rng.uniform(1, 75, n_faces // 2), 2)
    face, rater = crowds.deal(rng, n_faces, RATINGS_A_FACE, RATINGS_A_RATER)
    looks = rng.normal(real_age, real_age / 10)
    crowd = crowds.spoil(rng, face, crowds.guess(rng, looks[face], rater, 2), rater, 0.01)
    add_study(
        open_database(Config(data_dir=folder, database_url=None)),
        *crowd.arrays,
        faces={
            "real_age": real_age,
            "person": [f"p{index // 2}" for index in range(n_faces)],
            "condition": ["before", "after"] * (n_faces // 2),
        },
        raters={
            "own_age": rng.integers(18, 70, len(crowd.kind)),
            "participant_id": [f"{index:024x}" for index in range(len(crowd.kind))],
        },
        trials={"previous": np.where(rater == np.roll(rater, 1), np.roll(face, 1), -1)},
    )


def measure(folder: Path) -> None:
    db = TimedDatabase(Config(data_dir=folder, database_url=None))
    for label in ("first, with exclusions", "again"):
        started = time.process_time()
        result = analyse(db, 1)
        print(f"  {label}: {time.process_time() - started:.1f} CPU s. {result}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"  peak memory {peak:.0f} MB, longest write {1000 * db.longest_write:.0f} CPU ms")

    admin = signed_in(create_app(db), "admin")
    for tab in ("", "/raters", "/raters/1", "/ratings", "/faces", "/participants"):
        times = []
        for _ in range(5):
            started = time.process_time()
            admin.get(f"/studies/1/monitor{tab}").raise_for_status()
            times.append(time.process_time() - started)
        print(f"  monitor{tab}: {1000 * np.median(times):.0f} CPU ms", flush=True)


def main() -> None:
    # A fresh process for each step, so that peak memory is the analysis's own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for n_faces in (2700, 27_000):
            print(f"{n_faces:,} faces, {n_faces * RATINGS_A_FACE:,} ratings", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                pool.submit(build, Path(folder), n_faces).result()
                pool.submit(measure, Path(folder)).result()


if __name__ == "__main__":
    main()

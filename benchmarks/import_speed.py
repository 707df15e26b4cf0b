"""How fast photos and ratings come in, in how much memory, and what a rater feels meanwhile.

python -m benchmarks.import_speed [photos] [ratings] [features]

Each import runs in a process of its own, on SQLite, while this one rates in another study.
"""

import argparse
import multiprocessing
import re
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.services import features, invitations, studies
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import import_ratings
from agelens.services.intake.sources import from_bytes, from_paths
from agelens.services.rating import joining, path, trials
from agelens.services.rating.answers import Answer
from benchmarks.common import DATA

UTKFACE = DATA / "utkface/faces.zip"
N_PHOTOS = 13_500
RATER_PAUSE = 0.05


def first_photos(count):
    with zipfile.ZipFile(UTKFACE) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()[:count]]


def new_study(db, name, **settings):
    with db.write() as session:
        return studies.create(session, name=name, design="survey", settings=settings).id


def timed_import(config, study_id, file):
    db = open_database(config)
    wall, cpu = time.perf_counter(), time.process_time()
    if file.suffix == ".zip":
        report = import_photos(db, study_id, from_paths([file]), faces="as-is")
    else:
        report = import_ratings(db, study_id, file.read_bytes(), on_overlap="append")
    peak_mb = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    return report.counts["added"], time.perf_counter() - wall, time.process_time() - cpu, peak_mb


def answer_times(db, study_id, until):
    """Milliseconds to save each answer and deal the next face."""
    with db.write() as session:
        code = invitations.create(session, study_id, {}, actor="benchmark").code
    times, hand = [], None
    while not until(times):
        if hand is None or not hand.trials:
            with db.write() as session:
                rater, token = joining.join(session, code, joining.Recruit())
                path.advance_to_rating(session, studies.get(session, study_id), rater, path.Reply())
            with db.write() as session:
                hand = trials.current(session, token)
        began = time.perf_counter()
        with db.write() as session:
            hand = trials.answer(session, token, hand.trials[0].id, Answer(age=30))
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(RATER_PAUSE)
    return "an answer takes {:.0f} ms, p99 {:.0f}, at most {:.0f}".format(
        *np.percentile(times, [50, 99, 100])
    )


def measure(db, rated_study, study_id, file, what):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(first_photos, 0).result()  # the process has started
        running = pool.submit(timed_import, db.config, study_id, file)
        felt = answer_times(db, rated_study, lambda _: running.done())
        added, wall, cpu, peak_mb = running.result()
    print(
        f"{added:,} {what}: {wall:.1f} s ({added / wall:,.0f} a second), {cpu:.1f} CPU-s, "
        f"{peak_mb:.0f} MB; {felt}"
    )


def write_ratings(file, count):
    rng = np.random.default_rng(0)
    columns = (rng.integers(high, size=count) for high in (N_PHOTOS, 2_000, 90))
    with file.open("w") as out:
        out.write("image,rater,age\n")
        out.writelines(f"u{f:05}.jpg,w{r},{age}\n" for f, r, age in zip(*columns, strict=True))


def with_features(db):
    from agelens.vision.features import load_extractor

    photos, extractor = first_photos(2 * features.CHUNK), load_extractor("dinov2", db.config)
    study_id = new_study(db, "features")
    extractor.extract([data for _, data in photos[:8]])
    marks = [(time.perf_counter(), time.process_time())]
    extractor.extract([data for _, data in photos])
    marks.append((time.perf_counter(), time.process_time()))
    import_photos(db, study_id, from_bytes(photos), faces="as-is")
    features.ensure(db, study_id)
    marks.append((time.perf_counter(), time.process_time()))
    alone, whole = np.diff(marks, axis=0)
    print(
        "With DINOv2, over the extractor alone: {:.2f} in time, {:.2f} in CPU".format(
            *whole / alone
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["photos", "ratings"])
    parts = parser.parse_args().parts
    with TemporaryDirectory() as name:
        folder = Path(name)
        db = open_database(Config(data_dir=folder, database_url=None))
        if "features" in parts:
            with_features(db)
        if {"photos", "ratings"} & set(parts):
            rated = new_study(db, "rated", ratings_per_face=100)
            import_photos(db, rated, from_bytes(first_photos(300)), faces="as-is")
            print(f"With no import: {answer_times(db, rated, lambda times: len(times) == 40)}")
            with zipfile.ZipFile(folder / "tenth.zip", "w") as tenth:
                for photo in first_photos(N_PHOTOS // 10):
                    tenth.writestr(*photo)
            measure(db, rated, new_study(db, "tenth"), folder / "tenth.zip", "photos")
            measure(db, rated, whole := new_study(db, "whole"), UTKFACE, "photos")
        if "ratings" in parts:
            for count in (100_000, 1_000_000):
                write_ratings(folder / "ratings.csv", count)
                measure(db, rated, whole, folder / "ratings.csv", "ratings")
        db.close()


if __name__ == "__main__":
    main()

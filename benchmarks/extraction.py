"""The speed of the way from a photo to its stored features.

python -m benchmarks.extraction [--torch PYTHON]

PYTHON is an interpreter that has torch and transformers, for the baseline. AgeLens needs neither.
"""

import argparse
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.services import features, studies
from agelens.services.intake import sources
from agelens.services.intake.photos import import_photos
from agelens.vision import dinov2
from agelens.vision.detect import load_detector
from agelens.vision.features import load_extractor
from agelens.vision.prepare import prepare
from benchmarks.features import faces_table, photos

BATCH = 4
ROUNDS = 7
# For each line that it reads, it prints the CPU seconds that one batch took at the sizes given.
TORCH = f"""
import sys, time, torch, transformers
torch.set_num_threads(1)
model = transformers.Dinov2Model.from_pretrained("{dinov2.REPOSITORY}").eval()
for line in sys.stdin:
    batches = [torch.rand({BATCH}, 3, int(side), int(side)) for side in line.split()]
    start = time.process_time()
    with torch.inference_mode():
        for batch in batches:
            model(batch)
    print(time.process_time() - start, flush=True)
"""


def timed(work, *arguments):
    """Seconds on the wall and on the CPU."""
    start = np.array([time.perf_counter(), time.process_time()])
    work(*arguments)
    return np.array([time.perf_counter(), time.process_time()]) - start


def first_photos(dataset, count):
    names = [row["image"] for row in faces_table(dataset)[:count]]
    return dict(zip(names, photos(dataset, names), strict=True))


def against_torch(extractor, faces, python):
    """In alternating rounds, so that both meet the same load. Ours includes decoding."""
    sides = [dinov2.PATCH * grid for grid in dinov2.GRIDS]
    ours, theirs = [], []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, "-c", TORCH], **pipes) as torch:
        for _ in range(ROUNDS):
            print(*sides, file=torch.stdin, flush=True)
            theirs.append(float(torch.stdout.readline()))
            # Two threads on one physical core each count in full, so ours too runs on one.
            with one_core():
                ours.append(timed(extractor.extract, faces[:BATCH])[1])
    print(f"Faces per CPU-second: {BATCH / median(ours):.1f}")
    print(f"The same in PyTorch fp32: {BATCH / median(theirs):.1f}")
    print(f"Ratio: {median(theirs) / median(ours):.1f}")


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def one_photo(extractor, detector):
    def features_of(data):
        photo = prepare(data, faces="largest", detector=detector)
        extractor.extract([photo.faces[0].crop or photo.data])

    times = [timed(features_of, data) for data in first_photos("london", 21).values()]
    wall, cpu = 1000 * np.median(times, axis=0)
    print(f"One photo to features, with {detector.name}: {wall:.0f} ms ({cpu:.0f} ms of CPU)")


def into_the_database(extractor, named):
    with TemporaryDirectory() as folder:
        db = open_database(Config(data_dir=Path(folder), database_url=None))
        with db.write() as session:
            study = studies.create(session, name="benchmark")
        import_photos(db, study.id, sources.from_bytes(named.items()), faces="as-is")
        alone = len(named) / timed(extractor.extract, list(named.values()))
        stored = len(named) / timed(features.ensure, db, study.id)
        db.close()
    print(f"Faces a second on all cores: {alone[0]:.1f} alone, {stored[0]:.1f} stored")
    print(f"The same per CPU-second: {alone[1]:.1f} alone, {stored[1]:.1f} stored")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", metavar="PYTHON")
    python = parser.parse_args().torch
    named = first_photos("utkface", features.CHUNK)
    faces = list(named.values())
    _, cpu = timed(lambda: [prepare(data, faces="as-is", detector=None) for data in faces])
    print(f"Small JPEGs prepared as-is per CPU-second: {len(faces) / cpu:.0f}")
    _, cpu = timed(load_extractor("lbp", Config()).extract, faces)
    print(f"LBP faces per CPU-second: {len(faces) / cpu:.0f}")
    extractor = load_extractor("dinov2", Config())
    if python:
        against_torch(extractor, faces, python)
    one_photo(extractor, load_detector(Config()))
    into_the_database(extractor, named)


if __name__ == "__main__":
    main()

"""Import photos: read them in order, prepare them on several threads, store them in batches."""

import hashlib
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select

from agelens.db.database import Database
from agelens.db.tables import Photo
from agelens.errors import InvalidInput
from agelens.services import jobs, studies
from agelens.services.intake import photo_store, reports
from agelens.services.intake.photo_store import Arrival
from agelens.services.intake.reports import Report
from agelens.services.intake.sources import PhotoFile, Source, photo_files
from agelens.services.pacing import give_way
from agelens.services.progress import Progress, silent
from agelens.terms import FaceMode
from agelens.wording import plural

if TYPE_CHECKING:
    from agelens.vision.prepare import PreparedPhoto

Prepare = Callable[[bytes], "PreparedPhoto"]

_THREADS = min(4, os.cpu_count() or 1)
_AHEAD_FILES, _AHEAD_BYTES = 4 * _THREADS, 64 * 2**20
_BATCH_FILES, _BATCH_BYTES = 100, 2 * 2**20
_ANNOUNCE_EVERY = 3_000  # a survey queues its new faces in one transaction


def import_photos(
    db: Database,
    study_id: int,
    sources: Iterable[Source],
    *,
    faces: FaceMode = "largest",
    source: str = "photos",
    progress: Progress = silent,
) -> Report:
    """Bad files are listed and the rest come in. Run again, it adds only what is missing."""
    with db.read() as session:
        studies.get(session, study_id)
        known = set(session.scalars(select(Photo.sha256).where(Photo.study_id == study_id)))
    report = Report(counts=dict.fromkeys(["added", "faces", "duplicate", "no_face", "refused"], 0))
    progress(0, "Listing the files")
    with photo_files(sources) as files:
        prepare = _preparer(db, faces)
        try:
            with closing(_arrivals(files, known, prepare, report, progress)) as arrivals:
                _store_in_batches(db, study_id, arrivals, report)
        finally:  # what came in before a failure or a cancellation is usable too
            with db.write() as session:
                studies.data_changed(session, study_id, faces=())
                jobs.request(session, study_id, "features", automatic=True)
    report.summary = _summary(report.counts)
    with db.write() as session:
        reports.finish(reports.begin(session, study_id, "faces", source, state="done"), report)
    return report


def _preparer(db: Database, faces: FaceMode) -> Prepare:
    from agelens.vision.detect import load_detector
    from agelens.vision.prepare import prepare

    detector = None if faces == "as-is" else load_detector(db.config)
    return partial(prepare, faces=faces, detector=detector)


def _arrivals(
    files: list[PhotoFile], known: set[str], prepare: Prepare, report: Report, progress: Progress
) -> Generator[Arrival, None, None]:
    def arrive(file: PhotoFile, data: bytes) -> Arrival:
        sha256 = hashlib.sha256(data).hexdigest()
        return Arrival(file, sha256, None if sha256 in known else prepare(data))

    def start(file: PhotoFile) -> Future[Arrival]:
        try:
            return pool.submit(arrive, file, file.read())  # a zip is read by one thread only
        except InvalidInput as refusal:
            failed: Future[Arrival] = Future()
            failed.set_exception(refusal)
            return failed

    waiting = deque(files)
    ahead: deque[tuple[PhotoFile, Future[Arrival]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for done in range(len(files)):
            progress(done / len(files), f"Importing photo {done + 1:,} of {len(files):,}")
            while waiting and len(ahead) < _AHEAD_FILES:
                if sum(file.size for file, _ in ahead) > _AHEAD_BYTES:
                    break
                ahead.append((waiting[0], start(waiting.popleft())))
            file, future = ahead.popleft()
            try:
                yield future.result()
            except InvalidInput as refusal:
                report.count("refused")
                report.note("refused", file.name, str(refusal))


def _store_in_batches(
    db: Database, study_id: int, arrivals: Iterator[Arrival], report: Report
) -> None:
    announced = 0
    for batch in _batches(arrivals):
        began = time.perf_counter()
        with db.write() as session:
            photo_store.store(session, study_id, batch, report)
            if report.counts["faces"] >= announced + _ANNOUNCE_EVERY:
                announced = report.counts["faces"]
                studies.data_changed(session, study_id, faces=())
        give_way(db, time.perf_counter() - began)


def _batches(arrivals: Iterator[Arrival]) -> Iterator[list[Arrival]]:
    batch, size = [], 0
    for arrival in arrivals:
        batch.append(arrival)
        size += arrival.stored_size
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _summary(counts: dict[str, int]) -> str:
    added = plural(counts["added"], "photo")
    if counts["faces"] != counts["added"]:
        added += f" with {plural(counts['faces'], 'face')}"
    return (
        f"Added {added}; {counts['duplicate']:,} duplicate, "
        f"{counts['no_face']:,} with no face, {counts['refused']:,} refused."
    )

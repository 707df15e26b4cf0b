"""An upload's way from the browser to the worker.

Its row in `imports` goes from "uploading" to "ready", where a table waits for its columns to be
confirmed, then to "waiting" for its job. The import makes a row of its own, and the upload is
then "handed over". A table that is refused, or overlaps, is "ready" again with the reason.
"""

import math
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.database import Database
from agelens.db.tables import Import, Job, UploadChunk
from agelens.errors import Conflict, InvalidInput, NotFound
from agelens.services import jobs
from agelens.services.intake import limits, reports
from agelens.services.intake.chunks import CHUNK_BYTES, StoredUpload, delete_chunks
from agelens.services.intake.metadata import import_metadata
from agelens.services.intake.overlap import OverlapUndecided
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import OnOverlap, import_ratings
from agelens.services.intake.reports import Report
from agelens.services.intake.tables.table import TableOptions
from agelens.services.progress import Progress
from agelens.terms import FaceMode

UploadKind = Literal["faces", "ratings", "metadata"]

UNFINISHED = ("uploading", "ready", "waiting")
_KEPT_FOR = timedelta(days=2)
_IN_PROGRESS = exists().where(Job.id == Import.job_id, Job.state.in_(("waiting", "running")))


def begin(session: Session, study_id: int, kind: UploadKind, *, source: str, size: int) -> Import:
    limit = limits.MAX_IMPORT_BYTES if kind == "faces" else limits.MAX_TABLE_BYTES
    limits.check_size("The upload", size, limit)
    if size < 1:
        raise InvalidInput("The file is empty.")
    upload = reports.begin(session, study_id, kind, source, state="uploading")
    upload.options = {"size": size}
    return upload


def add_chunk(session: Session, study_id: int, upload_id: int, position: int, data: bytes) -> None:
    """Sending a chunk again, after a dropped connection, does no harm."""
    upload = _locked(session, study_id, upload_id)
    if upload.state != "uploading":
        raise Conflict("This upload takes no more data.")
    expected = min(CHUNK_BYTES, upload.options["size"] - position * CHUNK_BYTES)
    if position < 0 or not data or len(data) != expected:
        raise InvalidInput(f"Part {position} of the upload has the wrong size.")
    session.merge(UploadChunk(import_id=upload_id, position=position, data=data))


def complete(session: Session, study_id: int, upload_id: int, *, faces: FaceMode) -> None:
    """Photos are imported at once. A table waits for `start`."""
    upload = _locked(session, study_id, upload_id)
    if upload.state != "uploading":
        return
    arrived = session.scalar(select(func.count()).where(UploadChunk.import_id == upload_id))
    if arrived != math.ceil(upload.options["size"] / CHUNK_BYTES):
        raise Conflict("Part of the upload has not arrived.")
    upload.state = "ready"
    if upload.kind == "faces":
        _request_job(session, upload, faces=faces)


def start(
    session: Session, study_id: int, upload_id: int, options: TableOptions, on_overlap: OnOverlap
) -> None:
    upload = _locked(session, study_id, upload_id)
    if upload.state == "ready":  # a second click finds it waiting
        _request_job(session, upload, table=asdict(options), on_overlap=on_overlap)


def stored(db: Database, upload: Import) -> StoredUpload:
    return StoredUpload(db, upload.id, upload.options["size"])


def table_options(upload: Import) -> TableOptions:
    return TableOptions(**upload.options.get("table", {}))


def stopped(session: Session, study_id: int) -> set[int]:
    """The uploads whose job failed or was cancelled. They are kept for another try."""
    waiting = select(Import.id).where(Import.study_id == study_id, Import.state == "waiting")
    return set(session.scalars(waiting.where(~_IN_PROGRESS)))


def run_import(db: Database, study_id: int, *, progress: Progress, upload_id: int) -> str:
    """The job. Each import is safe to repeat, so this is too."""
    with db.read() as session:
        upload = reports.get(session, study_id, upload_id)
    if upload.state == "waiting":
        try:
            report = _import(db, upload, progress)
            state = "handed over"
            outcome: dict[str, Any] = {"import_id": report.import_id, "summary": report.summary}
        except (InvalidInput, OverlapUndecided) as error:
            state = "failed" if upload.kind == "faces" else "ready"
            outcome = {"problem": str(error), "overlaps": isinstance(error, OverlapUndecided)}
        progress(1, "Deleting the upload")
        with db.write() as session:
            upload = _locked(session, study_id, upload_id)
            upload.state, upload.options = state, upload.options | outcome
    if upload.state != "ready":
        delete_chunks(db, upload_id)
    # A refusal is the job's result and not its failure: trying again would change nothing.
    return upload.options.get("summary", "Nothing was imported: the Import page says why.")


def discard(db: Database, study_id: int, upload_id: int) -> None:
    with db.write() as session:
        upload = _locked(session, study_id, upload_id)
        if upload.state not in (*UNFINISHED, "failed"):
            raise Conflict("This import has finished.")
        if upload.job_id and session.get(Job, upload.job_id):
            jobs.cancel(session, upload.job_id)
        upload.state = "failed"
    delete_chunks(db, upload_id)
    with db.write() as session:
        session.execute(delete(Import).where(Import.id == upload_id))


def discard_stale(db: Database) -> None:
    """Uploads that were left behind still hold the photos' EXIF and GPS data."""
    query = select(Import.study_id, Import.id).where(
        Import.state.in_((*UNFINISHED, "failed")), Import.created_at < now() - _KEPT_FOR
    )
    with db.read() as session:
        stale = session.execute(query.where(~_IN_PROGRESS)).all()
    for study_id, upload_id in stale:
        with suppress(NotFound):  # another process was quicker
            discard(db, study_id, upload_id)


def _import(db: Database, upload: Import, progress: Progress) -> Report:
    data, options = stored(db, upload), upload.options
    shared: dict[str, Any] = {"source": upload.source, "progress": progress}
    if upload.kind == "faces":
        return import_photos(db, upload.study_id, data.sources(), faces=options["faces"], **shared)
    shared["options"] = table_options(upload)
    if upload.kind == "metadata":
        return import_metadata(db, upload.study_id, data.read(), **shared)
    on_overlap = options["on_overlap"]
    return import_ratings(db, upload.study_id, data.read(), on_overlap=on_overlap, **shared)


def _request_job(session: Session, upload: Import, **options: Any) -> None:
    upload.state, upload.options = "waiting", {"size": upload.options["size"], **options}
    upload.job_id = jobs.request(session, upload.study_id, "import", upload_id=upload.id).id


def _locked(session: Session, study_id: int, upload_id: int) -> Import:
    session.get(Import, upload_id, with_for_update={"key_share": True})
    return reports.get(session, study_id, upload_id)

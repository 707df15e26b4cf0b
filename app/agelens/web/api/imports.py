"""Importing a file that is sent as the request's body, which goes to the worker in chunks."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from agelens.db.database import Database
from agelens.db.tables import Job
from agelens.errors import InvalidInput
from agelens.services.intake import limits, reports, uploads
from agelens.services.intake.chunks import CHUNK_BYTES
from agelens.services.intake.ratings import OnOverlap
from agelens.services.intake.tables.table import Form, TableOptions, chosen_columns
from agelens.terms import FaceMode
from agelens.web.access import ApiManagedStudy, Db, RowId
from agelens.web.api.schemas import JobStatus

router = APIRouter(prefix="/studies/{study_id}", tags=["Import"])

Text = Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f]+$")]
Length = Annotated[int, Header(alias="content-length", include_in_schema=False)]

_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TAKES_A_FILE: dict[str, Any] = {
    "status_code": 202,
    "openapi_extra": {"requestBody": {"required": True, "content": _FILE}},
    "max_body_size": limits.MAX_IMPORT_BYTES,  # `uploads.begin` knows each kind's own limit
}


class Reading(BaseModel):
    """Whatever is left out is recognised from the table."""

    name: Text = Field("table", description="For the import history.")
    column: list[Text] = Field([], description="A role and its column, such as age=Guess.")
    ignore: list[Text] = []
    form: Form | None = None
    sheet: Text | None = None
    encoding: Text | None = None
    on_overlap: OnOverlap = Field("ask", description="For ratings: `ask` refuses and says why.")


class ImportStatus(BaseModel):
    id: int
    state: Literal["waiting", "done", "failed"]
    message: str = Field(description="The present step, what was added, or why nothing was.")
    job: JobStatus | None = None
    counts: dict[str, int] = {}
    lists: dict[str, list[tuple[str, str]]] = Field(
        default={}, description="Names with a remark, under refused, unknown, no_face, duplicate..."
    )


@router.post("/import/faces", **_TAKES_A_FILE)
async def import_faces(
    request: Request,
    study: ApiManagedStudy,
    db: Db,
    length: Length,
    name: Annotated[Text, Query(description="The photo's name, or one that ends in .zip.")],
    faces: FaceMode = "largest",
) -> ImportStatus:
    """One photo, or a zip of any number."""
    header = json.dumps(["", name, length, length]).encode() + b"\n" if length else b""
    upload_id = await _receive(request, db, study.id, "faces", name, header, length)
    await _write(db, partial(uploads.complete, faces=faces), study.id, upload_id)
    return await run_in_threadpool(import_status, study, db, upload_id)


@router.post("/import/{kind}", **_TAKES_A_FILE)
async def import_table(
    request: Request,
    study: ApiManagedStudy,
    db: Db,
    length: Length,
    kind: Literal["ratings", "metadata"],
    reading: Annotated[Reading, Query()],
) -> ImportStatus:
    """A CSV, TSV or xlsx table. It comes in whole or not at all."""
    columns = chosen_columns(reading.column)
    options = TableOptions(columns, reading.ignore, reading.form, reading.sheet, reading.encoding)
    upload_id = await _receive(request, db, study.id, kind, reading.name, b"", length)
    await _write(db, partial(uploads.complete, faces="as-is"), study.id, upload_id)
    await _write(db, uploads.start, study.id, upload_id, options, reading.on_overlap)
    return await run_in_threadpool(import_status, study, db, upload_id)


@router.get("/imports/{import_id}")
def import_status(study: ApiManagedStudy, db: Db, import_id: RowId) -> ImportStatus:
    """Ask again while it is waiting."""
    with db.read() as session:
        record = reports.get(session, study.id, import_id)
        row = session.get(Job, record.job_id) if record.job_id else None
        if record.state == "handed over":
            record = reports.get(session, study.id, record.options["import_id"])
    job = JobStatus.model_validate(row) if row else None
    status = partial(ImportStatus, id=import_id, job=job)
    if record.report:
        report = reports.Report(**record.report)
        return status(
            state="done", message=report.summary, counts=report.counts, lists=report.lists
        )
    if problem := record.options.get("problem"):
        return status(state="failed", message=problem)
    state: Literal["waiting", "failed"] = "failed" if row and not row.unfinished else "waiting"
    return status(state=state, message=(row.message or row.state) if row else record.state)


async def _receive(
    request: Request,
    db: Database,
    study_id: int,
    kind: uploads.UploadKind,
    name: str,
    header: bytes,
    length: int,
) -> int:
    begin = partial(uploads.begin, source=name, size=len(header) + length)
    upload = await _write(db, begin, study_id, kind)
    pending, position = bytearray(header), 0
    try:
        async for piece in request.stream():  # its last piece is empty
            pending += piece
            while len(pending) >= CHUNK_BYTES or (pending and not piece):
                chunk = bytes(pending[:CHUNK_BYTES])
                await _write(db, uploads.add_chunk, study_id, upload.id, position, chunk)
                del pending[:CHUNK_BYTES]
                position += 1
    except ClientDisconnect:
        await run_in_threadpool(uploads.discard, db, study_id, upload.id)
        raise InvalidInput("The upload broke off.") from None
    return upload.id


async def _write(db: Database, step: Callable[..., Any], *arguments: object) -> Any:
    def in_a_transaction() -> Any:
        with db.write() as session:
            return step(session, *arguments)

    return await run_in_threadpool(in_a_transaction)

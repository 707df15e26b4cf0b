"""What static/import.js calls to send files in chunks."""

from typing import Annotated

from fastapi import APIRouter, Body, Form, Path, Request, Response

from agelens.services.intake import uploads
from agelens.services.intake.chunks import CHUNK_BYTES
from agelens.terms import FaceMode
from agelens.web.access import Db, ManagedStudy, RowId
from agelens.web.pages import url

router = APIRouter(prefix="/studies/{study_id}/import")


@router.post("")
def begin(
    request: Request,
    study: ManagedStudy,
    db: Db,
    kind: Annotated[uploads.UploadKind, Form()],
    source: Annotated[str, Form()],
    size: Annotated[int, Form(lt=2**63)],
) -> dict[str, str | int]:
    with db.write() as session:
        upload = uploads.begin(session, study.id, kind, source=source, size=size)
    return {"url": url(request, "/studies", study.id, "import", upload.id), "chunk": CHUNK_BYTES}


@router.put("/{import_id}/chunks/{position}", max_body_size=CHUNK_BYTES)
def add_chunk(
    study: ManagedStudy,
    db: Db,
    import_id: RowId,
    position: Annotated[int, Path(ge=0)],
    data: Annotated[bytes, Body(media_type="application/octet-stream")],
) -> Response:
    with db.write() as session:
        uploads.add_chunk(session, study.id, import_id, position, data)
    return Response(status_code=204)


@router.post("/{import_id}/complete")
def complete(
    study: ManagedStudy, db: Db, import_id: RowId, faces: Annotated[FaceMode, Form()] = "largest"
) -> Response:
    with db.write() as session:
        uploads.complete(session, study.id, import_id, faces=faces)
    return Response(status_code=204)

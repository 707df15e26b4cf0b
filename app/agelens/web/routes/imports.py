"""The Import page, a table's preview, and each import's report."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel

from agelens.db.database import Database
from agelens.db.tables import Import, Study
from agelens.services.intake import limits, removal, reports, uploads
from agelens.services.intake.preview import preview
from agelens.services.intake.ratings import OnOverlap
from agelens.services.intake.tables.table import Form as TableForm
from agelens.services.intake.tables.table import TableOptions, chosen_columns
from agelens.services.intake.tables.vocabulary import Kind
from agelens.vision.limits import MAX_FILE_BYTES
from agelens.web.access import Admin, Db, ManagedStudy, RowId
from agelens.web.pages import attachment, redirect, render

router = APIRouter(prefix="/studies/{study_id}/import")


class Reading(BaseModel):
    """The preview's form. An empty choice leaves the matter to be recognised."""

    column: list[str] = []
    ignore: list[str] = []
    shape: TableForm | Literal[""] = ""  # a field named "form" would hide the DOM's own property
    sheet: str = ""
    encoding: str = ""
    on_overlap: OnOverlap = "ask"

    def options(self) -> TableOptions:
        columns = chosen_columns(filter(None, self.column))
        return TableOptions(
            columns, self.ignore, self.shape or None, self.sheet or None, self.encoding or None
        )


@router.get("")
def import_page(request: Request, study: ManagedStudy, db: Db) -> Response:
    with db.read() as session:
        history = reports.history(session, study.id)
        stopped = uploads.stopped(session, study.id)
    return render(
        request,
        "import/index.html",
        study=study,
        history=history,
        stopped=stopped,
        max_file_bytes=MAX_FILE_BYTES,
        max_files=limits.MAX_FILES,
    )


@router.get("/{import_id}")
def one_import(request: Request, study: ManagedStudy, db: Db, import_id: RowId) -> Response:
    with db.read() as session:
        record = reports.get(session, study.id, import_id)
        stopped = uploads.stopped(session, study.id)
    if record.state == "handed over":
        return redirect(request, "/studies", study.id, "import", record.options["import_id"])
    if record.state == "ready":
        return _preview(request, db, study, record, uploads.table_options(record), refusal=True)
    if not record.report:
        return render(
            request, "import/unfinished.html", study=study, record=record, stopped=stopped
        )
    report = reports.Report(**record.report)
    return render(request, "import/report.html", study=study, record=record, report=report)


@router.get("/{import_id}/report.csv")
def whole_report(study: ManagedStudy, db: Db, import_id: RowId) -> Response:
    with db.read() as session:
        report = reports.Report(**reports.get(session, study.id, import_id).report)
    headers = attachment(f"import-{import_id}.csv")
    return Response(reports.as_csv(report), media_type="text/csv", headers=headers)


@router.get("/{import_id}/wait")
def wait(request: Request, study: ManagedStudy, db: Db, import_id: RowId) -> Response:
    with db.read() as session:
        waiting = reports.get(session, study.id, import_id).state == "waiting"
        if waiting and import_id not in uploads.stopped(session, study.id):
            return Response(status_code=204)
    return redirect(request, "/studies", study.id, "import", import_id)


@router.get("/{import_id}/preview")
def changed_preview(
    request: Request,
    study: ManagedStudy,
    db: Db,
    import_id: RowId,
    reading: Annotated[Reading, Query()],
) -> Response:
    with db.read() as session:
        record = reports.get(session, study.id, import_id)
    if record.state != "ready":
        return redirect(request, "/studies", study.id, "import", import_id)
    return _preview(request, db, study, record, reading.options(), refusal=False)


@router.post("/{import_id}/start")
def start(
    request: Request,
    study: ManagedStudy,
    db: Db,
    import_id: RowId,
    reading: Annotated[Reading, Form()],
) -> Response:
    with db.write() as session:
        uploads.start(session, study.id, import_id, reading.options(), reading.on_overlap)
    return redirect(request, "/studies", study.id, "import", import_id)


@router.post("/{import_id}/discard")
def discard(request: Request, study: ManagedStudy, db: Db, import_id: RowId) -> Response:
    uploads.discard(db, study.id, import_id)
    return redirect(request, "/studies", study.id, "import", notice="The upload is deleted.")


@router.post("/{import_id}/remove")
def remove(
    request: Request, study: ManagedStudy, user: Admin, db: Db, import_id: RowId
) -> Response:
    removal.remove_import(db, study.id, import_id, actor=user.name)
    return redirect(request, "/studies", study.id, "import", notice="The ratings are removed.")


def _preview(
    request: Request,
    db: Database,
    study: Study,
    record: Import,
    options: TableOptions,
    *,
    refusal: bool,
) -> Response:
    """`refusal` shows why the last try failed, which holds only until the reading is changed."""
    kind: Kind = "ratings" if record.kind == "ratings" else "metadata"
    return render(
        request,
        "import/preview.html",
        study=study,
        record=record,
        options=options,
        preview=preview(db, study.id, uploads.stored(db, record).read(), kind, options),
        problem=record.options.get("problem") if refusal else None,
    )

"""Any chart of a study, as a file or as a table."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from agelens.db.database import Database
from agelens.db.tables import Study
from agelens.services import audit
from agelens.web.access import Db, ReadableStudy, Staff
from agelens.web.charts import files, registry
from agelens.web.charts.chart import Chart
from agelens.web.pages import attachment, render

router = APIRouter(prefix="/studies/{study_id}/charts")


@router.get("/{name}/table")
def chart_table(request: Request, study: ReadableStudy, db: Db, name: str) -> Response:
    chart = _build(db, study, name, request.query_params)
    return render(request, "charts/table.html", study=study, chart=chart)


@router.get("/{name}.{kind}")
def chart_file(
    request: Request, study: ReadableStudy, user: Staff, db: Db, name: str, kind: files.Format
) -> Response:
    # A picture of a large study shows a sample of its faces, but the CSV holds them all.
    options = {**request.query_params, "complete": "yes" if kind == "csv" else ""}
    chart = _build(db, study, name, options)
    content = files.render(chart, kind)
    if kind == "csv" and chart.is_personal:
        with db.write() as session:
            what = f"{name} chart"
            audit.record(
                session,
                actor=user.name,
                action="exported",
                study_id=study.id,
                what=what,
                format=kind,
            )
    headers = attachment(f"{study.name}-{name}.{kind}")
    return Response(content, media_type=files.MEDIA_TYPES[kind], headers=headers)


def _build(db: Database, study: Study, name: str, options: Mapping[str, str]) -> Chart:
    with db.read() as session:
        return registry.build(session, study, name, options)

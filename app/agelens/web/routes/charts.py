"""Any chart of a study, as a file or as a table."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from agelens.errors import Forbidden
from agelens.web.access import Db, ReadableStudy, Staff
from agelens.web.charts import files, registry
from agelens.web.charts.chart import Chart
from agelens.web.pages import attachment, render

router = APIRouter()


def named_chart(request: Request, study: ReadableStudy, user: Staff, db: Db, name: str) -> Chart:
    if registry.entry(name).admin_only and not user.is_admin:
        raise Forbidden("Only an admin may see this chart.")
    with db.read() as session:
        return registry.build(session, study, name, request.query_params)


NamedChart = Annotated[Chart, Depends(named_chart)]


@router.get("/studies/{study_id}/charts/{name}/table")
def chart_table(request: Request, study: ReadableStudy, chart: NamedChart) -> Response:
    return render(request, "charts/table.html", study=study, chart=chart)


@router.get("/studies/{study_id}/charts/{name}.{kind}")
def chart_file(study: ReadableStudy, chart: NamedChart, name: str, kind: files.Format) -> Response:
    return Response(
        files.render(chart, kind),
        media_type=files.MEDIA_TYPES[kind],
        headers=attachment(f"{study.name}-{name}.{kind}"),
    )

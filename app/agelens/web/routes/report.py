"""Downloading a study's report."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse

from agelens.services.exports.export import check_may_identify
from agelens.web import findings
from agelens.web.access import Db, ReadableStudy, Staff
from agelens.web.pages import attachment, render
from agelens.web.report import document

router = APIRouter(prefix="/studies/{study_id}/report")
Ticked = Annotated[bool, Form()]


@router.get("")
def report_page(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        return render(request, "report/page.html", **findings.context(session, study))


@router.post("")
def download(
    study: ReadableStudy, user: Staff, db: Db, faces: Ticked = False, identified: Ticked = False
) -> Response:
    check_may_identify(user, identified)
    html = document.write(db, study.id, actor=user.name, faces=faces, identified=identified)
    return HTMLResponse(html, headers=attachment(f"{study.name}-report.html"))

"""The home page's demo buttons."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.services.demo import build
from agelens.web.access import Admin, Db
from agelens.web.pages import redirect

router = APIRouter()


@router.post("/demo")
def start_demo(
    request: Request, admin: Admin, db: Db, kind: Annotated[build.Kind, Form()]
) -> Response:
    with db.write() as session:
        study = build.request_demo(session, kind, actor=admin.name)
    return redirect(request, "/studies", study.id)

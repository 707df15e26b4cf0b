"""The page that confirms an erasure of a face, a rater or the whole study."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.services.erasure.erase import erase
from agelens.services.erasure.preview import preview
from agelens.web.access import Admin, Db, ManagedStudy
from agelens.web.api.erasure import Asked, check_confirmed
from agelens.web.pages import redirect, render

router = APIRouter(prefix="/studies/{study_id}/erase")


@router.get("")
def confirmation(request: Request, study: ManagedStudy, db: Db, asked: Asked) -> Response:
    return render(
        request,
        "erasure/confirm.html",
        study=study,
        asked=asked,
        preview=preview(db, asked),
        pauses_rating=db.is_sqlite,
    )


@router.post("")
def carry_out(
    request: Request,
    study: ManagedStudy,
    user: Admin,
    db: Db,
    asked: Asked,
    confirm: Annotated[str, Form()] = "",
) -> Response:
    if asked.whole_study:
        check_confirmed(study, confirm)
    notice = erase(db, asked, actor=user.name).unfinished or "Erased."
    return redirect(request, "/" if asked.whole_study else f"/studies/{study.id}", notice=notice)

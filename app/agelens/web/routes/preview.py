"""The rater's path for staff to try. Nothing here writes to the database."""

from collections.abc import Callable
from itertools import pairwise

from fastapi import APIRouter, Request, Response

from agelens.db.tables import Study
from agelens.errors import NotFound
from agelens.services.rating import path, preview
from agelens.services.rating.trials import Sitting
from agelens.web import rater_pages
from agelens.web.access import Db, ReadableStudy, RowId
from agelens.web.api.rating import Guess, hand_response
from agelens.web.pages import redirect, url
from agelens.web.rater_pages import Submitted

router = APIRouter(prefix="/studies/{study_id}/preview")


@router.get("")
def show(request: Request, study: ReadableStudy, db: Db, stage: str = "") -> Response:
    settings, home = study.settings, url(request, "/studies", study.id)
    stage, here = stage or path.first_stage(settings), f"{home}/preview"
    if stage == "done":
        return rater_pages.page(request, settings, "preview_done", preview=home)
    if stage not in path.stages(settings):
        raise NotFound("This study has no such stage.")
    if stage != "rating":
        return rater_pages.stage_page(request, settings, stage, here, preview=home)
    with db.read() as session:
        faces = preview.faces(session, study)
    return rater_pages.rating_page(
        request,
        settings,
        Sitting(preview.hand(study, faces, answered=0), len(faces)),
        trial_url=f"{here}/trial",
        image_url=_image_url(request, study, faces),
        token="",
        end_url=f"{here}?stage=done",
        leave_url=here,
        preview=home,
    )


@router.post("")
def go_on(request: Request, study: ReadableStudy, form: Submitted) -> Response:
    stages = path.stages(study.settings)
    following = dict(pairwise(stages)).get(form.stage, "done")
    declined = form.reply(study.settings).consent is False
    return redirect(
        request, "/studies", study.id, "preview", stage="done" if declined else following
    )


@router.api_route("/trial/{position}", methods=["POST", "PUT"])
def answer(
    request: Request, study: ReadableStudy, db: Db, position: RowId, guess: Guess
) -> Response:
    guess.answer()
    with db.read() as session:
        faces = preview.faces(session, study)
    return hand_response(preview.hand(study, faces, position), _image_url(request, study, faces))


def _image_url(request: Request, study: Study, faces: list[int]) -> Callable[[int], str]:
    whole = study.settings.display == "photo"
    return lambda position: url(
        request, "/studies", study.id, "faces", faces[position - 1], "image", whole=whole
    )

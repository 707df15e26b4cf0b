"""The page that says how old new photos look."""

from base64 import b64encode
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.background import BackgroundTasks

from agelens.db.database import Database
from agelens.errors import UserError
from agelens.services import prediction
from agelens.services.models import history
from agelens.web.access import Db, ReadableStudy
from agelens.web.pages import render
from agelens.web.photo_body import MAX_BYTES, Framing, PhotoBody, PhotoName

router = APIRouter(prefix="/studies/{study_id}/predict")


@router.get("")
def predict_page(
    request: Request, study: ReadableStudy, db: Db, afterwards: BackgroundTasks
) -> Response:
    with db.read() as session:
        run = history.active(session, study.id)
    afterwards.add_task(_warm_up, db, study.id)
    return render(request, "predict/page.html", study=study, run=run, max_bytes=MAX_BYTES)


@router.post("", max_body_size=MAX_BYTES)
def predict(
    request: Request,
    study: ReadableStudy,
    db: Db,
    photo: PhotoBody,
    name: PhotoName = "photo",
    faces: Framing = None,
) -> Response:
    found = prediction.model_in_service(db, study.id).predict(name, photo, faces)
    shown = [(each.estimate, b64encode(each.jpeg).decode()) for each in found]
    return render(request, "predict/faces.html", faces=shown)


def _warm_up(db: Database, study_id: int) -> None:
    """Load the model while the user chooses a photo. Sending one will report any failure."""
    with suppress(UserError):
        prediction.model_in_service(db, study_id)

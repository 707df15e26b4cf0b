"""Training, the history of models, and prediction."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from agelens.estimate import Estimate
from agelens.learning.results import Report
from agelens.services import prediction
from agelens.services.models import history
from agelens.terms import Preset
from agelens.web.access import (
    ApiAdmin,
    ApiManagedStudy,
    ApiReadableStudy,
    ApiStaff,
    Db,
    RowId,
)
from agelens.web.api.schemas import FromRow, JobStatus, Moment, Page, Paged
from agelens.web.photo_body import MAX_BYTES, Framing, PhotoBody, PhotoName
from agelens.web.routes.model import model_file

router = APIRouter(prefix="/studies/{study_id}", tags=["Models"])
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class Training(BaseModel):
    model_config = ConfigDict(extra="forbid")

    preset: Preset | None = None


class Run(FromRow):
    state: Literal["ready", "pruned", "erased"]
    active: bool
    created_at: Moment
    preset: str
    extractor: str
    prior_run_id: int | None
    settings: dict[str, Any]
    scores: Report


class Estimates(BaseModel):
    model_id: int
    faces: list[Estimate]


@router.post("/train", status_code=202)
def start_training(study: ApiManagedStudy, db: Db, training: Training | None = None) -> JobStatus:
    """Ask the worker to retrain. The preset follows the study's design unless it is given."""
    with db.write() as session:
        job = history.request_training(session, study.id, training.preset if training else None)
    return JobStatus.model_validate(job)


@router.get("/models")
def list_models(study: ApiReadableStudy, db: Db, paging: Paged) -> Page[Run]:
    """Oldest first. Scores are out of fold, with rater noise removed and 95% intervals."""
    with db.read() as session:
        return paging.of([Run.model_validate(run) for run in history.runs(session, study.id)])


@router.post("/models/{run_id}/activate")
def activate_model(study: ApiManagedStudy, admin: ApiAdmin, db: Db, run_id: RowId) -> Run:
    """Put this model in service."""
    with db.write() as session:
        return Run.model_validate(history.activate(session, study.id, run_id, actor=admin.name))


@router.get("/models/{run_id}/file", response_class=Response, responses={200: {"content": _BYTES}})
def download_model(study: ApiReadableStudy, user: ApiStaff, db: Db, run_id: RowId) -> Response:
    """The file that `agelens.load_model` opens."""
    return model_file(study, user, db, run_id)


@router.post(
    "/predict",
    max_body_size=MAX_BYTES,
    openapi_extra={"requestBody": {"required": True, "content": _BYTES}},
)
def predict(
    study: ApiReadableStudy,
    db: Db,
    photo: PhotoBody,
    name: PhotoName = "photo",
    faces: Framing = None,
) -> Estimates:
    """How old the photo in the body looks. It is not stored, and proves no one's age."""
    model = prediction.model_in_service(db, study.id)
    found = model.predict(name, photo, faces)
    return Estimates(model_id=model.run_id, faces=[each.estimate for each in found])

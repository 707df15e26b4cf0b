"""Creating and running studies."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, ConfigDict, Field

from agelens.db.settings import Line, StudySettings
from agelens.services import planning, studies
from agelens.terms import Design, FeatureKind
from agelens.web.access import ApiAdmin, ApiManagedStudy, ApiReadableStudy, ApiStaff, Db
from agelens.web.api.schemas import FromRow, JobStatus, Moment, Page, Paged

router = APIRouter(prefix="/studies", tags=["Studies"])

# Changes are checked together with the settings that stay, so the route takes a plain object.
_SETTINGS_SCHEMA = {"schema": {"$ref": "#/components/schemas/StudySettings"}}


class StudyDetails(FromRow):
    name: str
    design: Design
    features: FeatureKind
    state: studies.State
    simulated: bool = Field(description="Its raters are a program, not people.")
    credit: str = Field(description="The source and licence of public data.")
    spent: int = Field(description="Ratings collected here, saved or reserved.")
    revision: int = Field(description="Rises with every change to faces, ratings or metadata.")
    created_at: Moment
    settings: StudySettings


class StudyPlan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Line
    design: Design = "learn"
    features: FeatureKind = "dinov2"
    settings: StudySettings | None = None


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    count: int | None = Field(None, ge=1, le=planning.MAX_COUNT)
    strategy: str | None = Field(None, description="As for `agelens select`.")


@router.get("")
def list_studies(user: ApiStaff, db: Db, paging: Paged) -> Page[StudyDetails]:
    """The studies that you may read."""
    with db.read() as session:
        visible = studies.visible_to(session, user)
    return paging.of([StudyDetails.model_validate(study) for study in visible])


@router.post("", status_code=201)
def create_study(user: ApiAdmin, db: Db, plan: StudyPlan) -> StudyDetails:
    with db.write() as session:
        study = studies.create(session, **plan.model_dump(exclude_unset=True), actor=user.name)
    return StudyDetails.model_validate(study)


@router.get("/{study_id}")
def get_study(study: ApiReadableStudy) -> StudyDetails:
    return StudyDetails.model_validate(study)


@router.patch(
    "/{study_id}/settings",
    openapi_extra={"requestBody": {"content": {"application/json": _SETTINGS_SCHEMA}}},
)
def change_settings(
    study: ApiManagedStudy, user: ApiAdmin, db: Db, changes: Annotated[dict[str, Any], Body()]
) -> StudyDetails:
    """Settings that are not named stay as they are."""
    with db.write() as session:
        changed = studies.change_settings(session, study.id, changes, actor=user.name)
    return StudyDetails.model_validate(changed)


@router.put("/{study_id}/state")
def set_state(
    study: ApiManagedStudy,
    user: ApiAdmin,
    db: Db,
    state: Annotated[studies.State, Body(embed=True)],
) -> StudyDetails:
    """Open, pause or close the study."""
    with db.write() as session:
        changed = studies.set_state(session, study.id, state, actor=user.name)
    return StudyDetails.model_validate(changed)


@router.post("/{study_id}/select", status_code=202)
def select_faces(study: ApiManagedStudy, db: Db, choice: Choice) -> JobStatus:
    """Choose more faces and queue them for rating."""
    with db.write() as session:
        job = planning.request_choice(session, study, count=choice.count, strategy=choice.strategy)
    return JobStatus.model_validate(job)

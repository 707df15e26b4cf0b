"""The list of studies, a new study, and a study's overview."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.services import overview, studies
from agelens.web.access import Admin, Db, ManagedStudy, ReadableStudy, SignedIn
from agelens.web.forms import Fields, filled
from agelens.web.pages import redirect, render

router = APIRouter()
# The form has a field for each design's numbers, as two designs share a setting but no default.
_SETTING_FIELDS = {
    "learn": {"budget": "budget"},
    "paper": {"representatives": "representatives", "paper_raters": "ratings_per_face"},
    "survey": {"survey_raters": "ratings_per_face"},
}


@router.get("/")
def home(request: Request, user: SignedIn, db: Db) -> Response:
    with db.read() as session:
        visible = studies.visible_to(session, user)
        if user.role == "annotator":
            return render(request, "studies/to_rate.html", studies=visible)
        sizes = {study.id: overview.size(session, study.id) for study in visible}
    return render(request, "studies/list.html", studies=visible, sizes=sizes)


@router.get("/new-study")
def new_study(request: Request, _admin: Admin) -> Response:
    return render(request, "studies/new.html")


@router.post("/new-study")
def create_study(request: Request, admin: Admin, db: Db, fields: Fields) -> Response:
    names = _SETTING_FIELDS.get(fields.get("design", "learn"), {})
    settings = {names[field]: value for field, value in filled(fields, *names).items()}
    with db.write() as session:
        study = studies.create(
            session,
            name=fields.get("name", ""),
            settings=settings,
            actor=admin.name,
            **filled(fields, "design", "features"),
        )
    return redirect(request, "/studies", study.id)


@router.get("/studies/{study_id}")
def study_overview(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        view = overview.of(session, study)
        forecast = overview.forecast(session, study, view)
    step = overview.next_step(study, view)
    return render(
        request, "studies/overview.html", study=study, view=view, step=step, forecast=forecast
    )


@router.post("/studies/{study_id}/state")
def set_state(
    request: Request,
    study: ManagedStudy,
    admin: Admin,
    db: Db,
    state: Annotated[studies.State, Form()],
) -> Response:
    with db.write() as session:
        studies.set_state(session, study.id, state, actor=admin.name)
    return redirect(request, "/studies", study.id, notice=f"The study is {state}.")

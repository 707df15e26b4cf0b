"""A study's age groups: accuracy, clusters, and the age check."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from agelens.errors import UserError
from agelens.services.age_groups import age_check, clusters, overview
from agelens.services.validation import validated
from agelens.web.access import Admin, Db, ManagedStudy, ReadableStudy
from agelens.web.charts import registry
from agelens.web.charts.age_groups import of_comparison
from agelens.web.pages import redirect, render
from agelens.web.queries import FaceSearch, OptionalId

router = APIRouter(prefix="/studies/{study_id}/age-groups")


@router.get("")
def accuracy_page(
    request: Request, study: ReadableStudy, db: Db, kind: Literal["local", "global"] | None = None
) -> Response:
    with db.read() as session:
        run = overview.trained(session, study.id)
        return render(
            request,
            "age_groups/accuracy.html",
            study=study,
            run=run,
            kind=kind,
            confusion=registry.figure(session, study, "age-group-confusion", kind=kind),
            disagreements=run and overview.disagreements(session, run),
        )


@router.post("")
def set_groups(
    request: Request,
    study: ManagedStudy,
    user: Admin,
    db: Db,
    source: Annotated[Literal["perceived", "real"], Form()],
    bounds: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    with db.write() as session:
        retrains = overview.set_groups(
            session, study.id, bounds=bounds, source=source, actor=user.name
        )
    notice = "Saved. The model is being retrained." if retrains else "Saved."
    return redirect(request, "/studies", study.id, "age-groups", notice=notice)


@router.get("/clusters")
def clusters_page(
    request: Request,
    study: ReadableStudy,
    db: Db,
    face: OptionalId = None,
    name: FaceSearch = "",
) -> Response:
    placement = problem = None
    with db.read() as session:
        run = overview.trained(session, study.id)
        if run and run.report.chosen and (face or name):
            try:
                face = face or clusters.face_named(session, study.id, name)
                placement = clusters.place(session, study.id, run, face)
            except UserError as error:
                problem = str(error)
        return render(
            request,
            "age_groups/clusters.html",
            study=study,
            run=run,
            strips=clusters.strips(session, run) if run else [],
            name=name,
            placement=placement,
            problem=problem,
        )


@router.get("/check")
def check_page(request: Request, study: ReadableStudy, db: Db) -> Response:
    problem = None
    try:
        ages = validated(age_check.Ages, dict(request.query_params))
    except UserError as error:
        ages, problem = age_check.Ages(), str(error)
    with db.read() as session:
        comparisons = age_check.comparisons(session, study.id)
    checks = []
    for each in comparisons:  # drawn here, as the registry would read every face again for each
        chart = registry.labelled(study, of_comparison(each, ages))
        options = {"comparison": each.key, **dict(ages)}
        figure = registry.Figure("age-check", options, each.title, chart)
        checks.append((each, each.errors(ages.legal_age, ages.challenge_age), figure))
    return render(
        request, "age_groups/check.html", study=study, ages=ages, checks=checks, problem=problem
    )

"""A study's model: its accuracy, its settings and its history."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.services import studies
from agelens.services.analysis import stored
from agelens.services.models import accuracy, history, storage
from agelens.terms import Preset
from agelens.web.access import Admin, Db, ManagedStudy, ReadableStudy, RowId, Staff
from agelens.web.charts import registry
from agelens.web.charts.model import MOST_COMPARED
from agelens.web.pages import attachment, redirect, render
from agelens.web.queries import OptionalId

router = APIRouter(prefix="/studies/{study_id}/model")
_RUNS_A_PAGE = 25


@router.get("")
def accuracy_page(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        run = history.active(session, study.id)
        names = ("model-predicted", "model-learning", "model-brackets") if run else ()
        return render(
            request,
            "model/accuracy.html",
            study=study,
            run=run,
            summary=stored.get(session, study.id, "summary").value,
            figures=[registry.figure(session, study, name) for name in names],
        )


@router.get("/by-metadata")
def metadata_card(request: Request, study: ReadableStudy, db: Db, column: str = "") -> Response:
    with db.read() as session:
        run = history.active(session, study.id)
        columns = accuracy.metadata_columns(session, run) if run else []
        column = column or next(iter(columns), "")
        figure = registry.figure(session, study, "model-metadata", column=column)
    return render(
        request,
        "model/by_metadata.html",
        study=study,
        figure=figure,
        columns=columns,
        column=column,
    )


@router.post("/train")
def retrain(
    request: Request,
    study: ManagedStudy,
    db: Db,
    preset: Annotated[Preset | None, Form()] = None,
) -> Response:
    with db.write() as session:
        history.request_training(session, study.id, preset)
    return redirect(request, "/studies", study.id, "model")


@router.get("/settings")
def settings_page(request: Request, study: ReadableStudy, user: Staff, db: Db) -> Response:
    with db.read() as session:
        others = [
            other
            for other in studies.visible_to(session, user)
            if _can_start_from(session, study, other)
        ]
        return render(
            request,
            "model/settings.html",
            study=study,
            run=history.active(session, study.id),
            others=others,
            figure=registry.figure(session, study, "model-focus"),
        )


@router.post("/settings")
def change_settings(
    request: Request,
    study: ManagedStudy,
    admin: Admin,
    db: Db,
    focus_age: Annotated[float | None, Form()] = None,
    prior_study_id: Annotated[int | None, Form()] = None,
    combine_models: Annotated[bool, Form()] = False,
    auto_retrain: Annotated[bool, Form()] = False,
    retrain: Annotated[bool, Form()] = False,
) -> Response:
    changes = {
        "focus_age": focus_age,
        "prior_study_id": prior_study_id,
        "combine_models": combine_models,
    }
    if study.design == "learn":  # no other design retrains by itself
        changes["auto_retrain"] = auto_retrain
    with db.write() as session:
        studies.change_settings(session, study.id, changes, actor=admin.name)
        if retrain:
            history.request_training(session, study.id)
    notice = "Saved." if retrain else "Saved. The next retraining will use these settings."
    return redirect(request, "/studies", study.id, "model", "settings", notice=notice)


@router.get("/history")
def history_page(
    request: Request,
    study: ReadableStudy,
    db: Db,
    before: OptionalId = None,
    compare: Annotated[list[int] | None, Query()] = None,
) -> Response:
    with db.read() as session:
        runs = history.runs(session, study.id, before=before, limit=_RUNS_A_PAGE + 1)
        compared = (compare or [run.id for run in runs[:2]])[:MOST_COMPARED]
        figure = registry.figure(
            session, study, "model-comparison", runs=",".join(map(str, compared))
        )
        return render(
            request,
            "model/history.html",
            study=study,
            run=history.active(session, study.id),
            runs=runs[:_RUNS_A_PAGE],
            more=len(runs) > _RUNS_A_PAGE,
            before=before,
            compared=compared,
            most_compared=MOST_COMPARED,
            kept=(storage.KEPT_REQUESTED, storage.KEPT_AUTOMATIC),
            figure=figure,
        )


@router.post("/{run_id}/activate")
def activate(
    request: Request, study: ManagedStudy, admin: Admin, db: Db, run_id: RowId
) -> Response:
    with db.write() as session:
        history.activate(session, study.id, run_id, actor=admin.name)
    notice = f"Model {run_id} is in service."
    if study.design == "learn" and study.settings.auto_retrain:
        notice += " Automatic retraining will replace it as ratings arrive, unless you turn it off."
    return redirect(request, "/studies", study.id, "model", "history", notice=notice)


@router.get("/{run_id}/file")
def model_file(study: ReadableStudy, user: Staff, db: Db, run_id: RowId) -> Response:
    return Response(
        storage.export(db, study.id, run_id, actor=user.name),
        media_type="application/octet-stream",
        headers=attachment(f"{study.name}-model-{run_id}.safetensors"),
    )


def _can_start_from(session: Session, study: Study, other: Study) -> bool:
    if other.id == study.settings.prior_study_id:
        return True
    alike = other.id != study.id and other.features == study.features
    return alike and stored.active_run_id(session, other.id) is not None

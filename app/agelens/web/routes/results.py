"""The results pages. They only read what the worker has stored."""

from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.services import gallery
from agelens.services.analysis import stored
from agelens.services.models import history
from agelens.web import face_cards, findings
from agelens.web.access import Db, ReadableStudy
from agelens.web.charts import registry
from agelens.web.charts.variance import split_name
from agelens.web.pages import render

router = APIRouter(prefix="/studies/{study_id}/results")


@router.get("")
def overview(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        model = history.active(session, study.id)
        needs = ("reliability", "age_gap", "paired")
        return _page(request, session, study, "overview", needs, model=model)


@router.get("/variance")
def variance(
    request: Request,
    study: ReadableStudy,
    db: Db,
    against: Literal["perceived", "real"] = "perceived",
    split: str = "",
) -> Response:
    with db.read() as session:
        listed = stored.get(session, study.id, "splits").value or {"splits": []}
        splits = {each["name"]: split_name(each) for each in listed["splits"]}
        ranked = stored.get(session, study.id, "agreement").value or {"most": [], "least": []}
        extremes = {
            end: face_cards.cards(session, gallery.by_ids(session, study.id, ranked[end]))
            for end in ("most", "least")
        }
        return _page(
            request,
            session,
            study,
            "variance",
            ("agreement",),
            against=against,
            split=split if split in splits else "",  # a split may go when ratings are excluded
            splits=splits,
            extremes=extremes,
        )


@router.get("/reliability")
def reliability(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        return _page(request, session, study, "reliability", ("reliability", "retest"))


@router.get("/age-gap")
def age_gap(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        return _page(request, session, study, "age_gap", ("age_gap",))


@router.get("/paired")
def paired(request: Request, study: ReadableStudy, db: Db, pair: int = 0) -> Response:
    with db.read() as session:
        return _page(request, session, study, "paired", ("paired",), pair=pair)


@router.get("/biases")
def biases(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        return _page(request, session, study, "biases", ())


@router.get("/freshness")
def freshness(request: Request, study: ReadableStudy, db: Db, shown: str = "") -> Response:
    """How old a page's statistics are, given their stamp, and whether there are newer ones."""
    with db.read() as session:
        context = findings.context(session, study)
    return render(request, "results/freshness.html", **context, shown=shown)


def _page(
    request: Request,
    session: Session,
    study: Study,
    name: str,
    results: tuple[str, ...],
    **more: Any,
) -> Response:
    context = findings.context(session, study, *results)
    figure = partial(registry.figure, session, study)
    return render(request, f"results/{name}.html", **context, figure=figure, **more)

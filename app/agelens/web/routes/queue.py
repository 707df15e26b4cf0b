"""What is queued and why, choosing more faces, and trying out designs."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.learning.selection.strategies import STRATEGIES
from agelens.services import planning, queue_listing
from agelens.services.simulation import jobs as simulation
from agelens.web.access import Db, ManagedStudy
from agelens.web.charts import registry
from agelens.web.pages import redirect, render

router = APIRouter(prefix="/studies/{study_id}")


@router.get("/queue")
def queue_page(request: Request, study: ManagedStudy, db: Db, page: int = 1) -> Response:
    with db.read() as session:
        return render(
            request,
            "queue/list.html",
            study=study,
            groups=queue_listing.by_strategy(session, study.id),
            entries=queue_listing.entries(session, study.id, page=page),
            strategies=STRATEGIES,
            max_count=planning.MAX_COUNT,
        )


@router.post("/queue")
def choose(
    request: Request,
    study: ManagedStudy,
    db: Db,
    count: Annotated[int, Form()],
    strategy: Annotated[str, Form()],
) -> Response:
    with db.write() as session:
        planning.request_choice(session, study, count=count, strategy=strategy)
    return redirect(request, "/studies", study.id, "queue")


@router.get("/simulation")
def simulation_page(request: Request, study: ManagedStudy, db: Db) -> Response:
    with db.read() as session:
        return render(
            request,
            "queue/simulation.html",
            study=study,
            figure=registry.figure(session, study, "simulation"),
            designs=simulation.DESIGNS,
            defaults=simulation.plan_of(),
        )


@router.post("/simulation")
def simulate(
    request: Request,
    study: ManagedStudy,
    db: Db,
    budgets: Annotated[str, Form()],
    seeds: Annotated[int, Form()],
    designs: Annotated[list[str], Form(default_factory=list)],
) -> Response:
    # A comma between digits could part two budgets or mark thousands, so it is refused.
    amounts = [budget.rstrip(",") for budget in budgets.split()]
    plan = simulation.plan_of(designs=designs, budgets=amounts, seeds=seeds)
    with db.write() as session:
        simulation.request(session, study, plan)
    return redirect(request, "/studies", study.id, "simulation")

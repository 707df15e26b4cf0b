"""A simulation in the background. Light to import: the replay is loaded when it runs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.database import Database
from agelens.db.tables import Job, Result, Study
from agelens.services import jobs, queue
from agelens.services.progress import Progress
from agelens.services.validation import validated

# `all` takes every rating. A strategy's name gives one rating to each face that it picks.
Design = Literal["learn", "paper", "variance", "clusters", "random", "all"]
DESIGNS: tuple[str, ...] = get_args(Design)
RESULT = "simulation"


class Plan(BaseModel):
    """What to replay."""

    designs: list[Design] = Field(
        ["learn", "paper", "random"], min_length=1, max_length=len(DESIGNS)
    )
    budgets: list[Annotated[int, Field(ge=1, le=1_000_000)]] = Field(
        [400, 650, 2000], min_length=1, max_length=12
    )
    seeds: int = Field(3, ge=1, le=50)


def plan_of(
    *,
    designs: Sequence[str] | None = None,
    budgets: Sequence[int | str] | None = None,
    seeds: int | None = None,
) -> Plan:
    """None stands for the default."""
    given = {"designs": designs, "budgets": budgets, "seeds": seeds}
    return validated(Plan, {name: value for name, value in given.items() if value is not None})


def request(session: Session, study: Study, plan: Plan) -> Job:
    return jobs.request(session, study.id, "simulate", plan=plan.model_dump())


def run(db: Database, study_id: int, *, plan: dict[str, object], progress: Progress) -> None:
    from agelens.services.simulation.study import simulate

    comparison = simulate(db, study_id, Plan.model_validate(plan), progress=progress)
    with db.write() as session:
        study = queue.lock(session, study_id)
        session.merge(
            Result(
                study_id=study_id,
                name=RESULT,
                revision=study.revision,
                computed_at=now(),
                value=asdict(comparison),
            )
        )

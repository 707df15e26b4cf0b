"""A study's training runs, and which of them is in service."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session, defer

from agelens.db.tables import Job, ModelRun
from agelens.errors import Conflict, NotEnoughData, NotFound
from agelens.services import audit, jobs, queue
from agelens.terms import Preset

# The study's settings that shape a model. Each run records them.
MODEL_SETTINGS = (
    "focus_age",
    "combine_models",
    "prior_study_id",
    "age_group_bounds",
    "age_group_labels",
)
_FINISHED = ("ready", "pruned", "erased")
_WHY_UNUSABLE = {
    "pruned": "Only the scores of this model were kept, to save space.",
    "erased": "This model held data that has been erased, so only its scores remain.",
}


def request_training(session: Session, study_id: int, preset: Preset | None = None) -> Job:
    """With no preset it is the same job as an automatic retraining, and joins one that waits."""
    params = {"preset": preset} if preset else {}
    return jobs.request(session, study_id, "train", automatic=False, **params)


def active(session: Session, study_id: int, *, lock: bool = False) -> ModelRun | None:
    in_service = select(ModelRun).where(ModelRun.study_id == study_id, ModelRun.active)
    return session.scalar(in_service.with_for_update() if lock else in_service)


def require_active(session: Session, study_id: int) -> ModelRun:
    run = active(session, study_id)
    if run is None:
        raise NotEnoughData("This study has no model yet. Train one first.")
    return run


def runs(
    session: Session, study_id: int, *, before: int | None = None, limit: int | None = None
) -> Sequence[ModelRun]:
    """Newest first; pass the last id seen as `before` for the next page."""
    query = select(ModelRun).where(ModelRun.study_id == study_id, ModelRun.state.in_(_FINISHED))
    if before is not None:
        query = query.where(ModelRun.id < before)
    query = query.options(defer(ModelRun.group_report))
    return session.scalars(query.order_by(ModelRun.id.desc()).limit(limit)).all()


def get(session: Session, study_id: int, run_id: int, *, lock: bool = False) -> ModelRun:
    run = session.get(ModelRun, run_id, with_for_update=lock)
    if run is None or run.study_id != study_id or run.state not in _FINISHED:
        raise NotFound("This study has no such model.")
    return run


def summary(run: ModelRun) -> str:
    score = run.scores["overall"]
    return (
        f"Trained model {run.id} on {run.n_ratings:,} ratings of {run.n_rated:,} faces. "
        f"Held-out MAE {score['mae']:.2f} years (95% interval {score['mae_low']:.2f} to "
        f"{score['mae_high']:.2f}), WMSE {score['wmse']:.2f}."
    )


def check_usable(run: ModelRun) -> None:
    if run.state != "ready":
        raise Conflict(_WHY_UNUSABLE[run.state])


def activate(session: Session, study_id: int, run_id: int, *, actor: str) -> ModelRun:
    """Put an earlier or later model in service, with the predictions that it made."""
    queue.lock(session, study_id)
    run = get(session, study_id, run_id, lock=True)
    check_usable(run)
    if not run.active:
        swap_in(session, run)
        audit.record(session, actor=actor, action="model activated", study_id=study_id, run=run_id)
    return run


def swap_in(session: Session, run: ModelRun) -> None:
    """The caller holds the study's lock, so a study never has two models in service."""
    in_service = (ModelRun.study_id == run.study_id, ModelRun.active)
    session.execute(update(ModelRun).where(*in_service).values(active=False))
    run.active = True

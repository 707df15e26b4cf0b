"""The work that a study needs without anyone asking: statistics, planning and retraining."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.database import Database
from agelens.db.tables import Face, Invitation, Job, ModelRun, Rater, Study
from agelens.services import jobs
from agelens.services.analysis import stored

# A job rests for this many times as long as it ran, so that upkeep cannot crowd raters out.
_REST = {"analyse": 5, "plan": 2, "train": 5}
_SHORTEST_REST = timedelta(seconds=2)
_REST_AFTER_FAILURE = timedelta(minutes=2)
_FEWEST_RATINGS_TO_TRAIN = 30
_GROWTH_TO_RETRAIN = 0.2
_LULL = timedelta(seconds=30)


def request_due(
    db: Database, study_id: int, *, kinds: Collection[str] = tuple(_REST), rest: bool = True
) -> None:
    with db.read() as session:
        study = session.get(Study, study_id)
        due = [kind for kind in kinds if study and _is_due(session, study, kind, rest=rest)]
    if due:
        with db.write() as session:
            for kind in due if session.get(Study, study_id) else ():
                jobs.request(session, study_id, kind, automatic=True)


def _is_due(session: Session, study: Study, kind: str, *, rest: bool) -> bool:
    last = jobs.latest(session, study.id, kind)
    if last and (last.unfinished or (rest and _is_resting(last))):
        return False
    seen = last is not None and last.revision == study.revision
    if last and last.state != "done" and seen:
        return False  # it would fail again, or was cancelled on purpose
    if kind == "analyse":
        if (
            rest
            and _is_at_work(session, study, "train")
            and not _is_at_work(session, study, "features")
        ):
            return False  # training begins with an analysis of its own
        return study.revision > 0 and not stored.is_current(session, study.id)
    if kind == "plan":
        return not seen and _wants_planning(session, study)
    return not seen and _wants_training(session, study)


def _is_at_work(session: Session, study: Study, kind: str) -> bool:
    last = jobs.latest(session, study.id, kind)
    return last is not None and last.unfinished


def _is_resting(last: Job) -> bool:
    ended = last.finished_at or last.created_at
    rest = _REST[last.kind] * (ended - (last.started_at or ended))
    return now() < ended + max(
        rest, _SHORTEST_REST if last.state == "done" else _REST_AFTER_FAILURE
    )


def _wants_planning(session: Session, study: Study) -> bool:
    if study.design == "survey":
        return study.settings.interval_width is not None
    if study.design == "learn" and study.spent >= study.settings.budget:
        return False
    # Waiting for the first invitation lets the choice be made from every batch of faces.
    recruiting = exists().where(Invitation.study_id == study.id) | exists().where(
        Rater.study_id == study.id, Rater.source == "account"
    )
    return bool(session.scalar(select(recruiting & exists().where(Face.study_id == study.id))))


def _wants_training(session: Session, study: Study) -> bool:
    if study.design != "learn" or not study.settings.auto_retrain:
        return False
    summary = stored.get(session, study.id, "summary")
    if summary.value is None or summary.value["n_ratings"] < _FEWEST_RATINGS_TO_TRAIN:
        return False
    finished = select(ModelRun).where(
        ModelRun.study_id == study.id, ModelRun.state.not_in(("building", "abandoned"))
    )
    run = session.scalar(finished.order_by(ModelRun.id.desc()).limit(1))
    if run is None or summary.value["n_ratings"] >= run.n_ratings * (1 + _GROWTH_TO_RETRAIN):
        return True
    changed = (summary.value["n_ratings"], summary.value["n_faces"]) != (run.n_ratings, run.n_faces)
    return changed and summary.current and now() - (summary.computed_at or now()) > _LULL

"""Leaving raters and ratings out of the statistics, and taking that back. Nothing is deleted."""

from collections.abc import Collection

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agelens.db.tables import Rater, Trial
from agelens.errors import NotFound
from agelens.services import audit, jobs, queue, studies


def exclude_rater(session: Session, study_id: int, rater_id: int, *, actor: str) -> Rater:
    """Their ratings leave every statistic, their slots go to others, and they get no more faces."""
    rater = _locked_rater(session, study_id, rater_id)
    if rater.excluded != "admin":
        rater.trusted = False
        _set_excluded(session, rater, "admin", actor)
        _reanalyse(session, study_id)
    return rater


def include_rater(session: Session, study_id: int, rater_id: int, *, actor: str) -> Rater:
    """Reverse an exclusion. The screening may still flag this rater, but never excludes them."""
    rater = _locked_rater(session, study_id, rater_id)
    if rater.excluded is not None:
        rater.trusted = True
        _set_excluded(session, rater, None, actor)
        _reanalyse(session, study_id)
    return rater


def exclude_automatically(
    session: Session, study_id: int, rater_id: int, flags: Collection[str]
) -> None:
    """Act on a screening, unless an admin has decided otherwise since it read the ratings."""
    study = queue.lock(session, study_id)
    rater = session.get(Rater, rater_id, populate_existing=True)
    if rater and study.settings.auto_exclude and rater.excluded is None and not rater.trusted:
        _set_excluded(session, rater, "auto", audit.SYSTEM, flags=sorted(flags))


def lift_automatic_exclusion(session: Session, study_id: int, rater_id: int) -> None:
    queue.lock(session, study_id)
    rater = session.get(Rater, rater_id, populate_existing=True)
    if rater and rater.excluded == "auto":
        _set_excluded(session, rater, None, audit.SYSTEM)


def exclude_rating(session: Session, study_id: int, trial_id: int, *, actor: str) -> Trial:
    """It stays out even if its rater is excluded and then included again."""
    trial = _locked_rating(session, study_id, trial_id)
    if trial.excluded in (None, "rater"):
        trial.excluded = "admin"
        _rating_changed(session, trial, "rating excluded", actor)
    return trial


def include_rating(session: Session, study_id: int, trial_id: int, *, actor: str) -> Trial:
    """It counts again, once its rater does."""
    trial = _locked_rating(session, study_id, trial_id)
    if trial.excluded in ("admin", "import"):
        of_rater = session.scalar(select(Rater.excluded).where(Rater.id == trial.rater_id))
        trial.excluded = "rater" if of_rater else None
        _rating_changed(session, trial, "rating included", actor)
    return trial


def get_rater(session: Session, study_id: int, rater_id: int) -> Rater:
    rater = session.get(Rater, rater_id, populate_existing=True)
    if rater is None or rater.study_id != study_id:
        raise NotFound("There is no such rater in this study.")
    return rater


def _locked_rater(session: Session, study_id: int, rater_id: int) -> Rater:
    queue.lock(session, study_id)
    return get_rater(session, study_id, rater_id)


def _locked_rating(session: Session, study_id: int, trial_id: int) -> Trial:
    queue.lock(session, study_id)
    trial = session.get(Trial, trial_id, populate_existing=True)
    if trial is None or trial.study_id != study_id or trial.state != "rated":
        raise NotFound("There is no such rating in this study.")
    return trial


def _set_excluded(
    session: Session, rater: Rater, by: str | None, actor: str, **detail: object
) -> None:
    rater.excluded = by
    before, after = (None, "rater") if by else ("rater", None)
    theirs = Trial.rater_id == rater.id
    session.connection().execute(
        update(Trial).where(theirs, Trial.excluded == before).values(excluded=after)
    )
    action = "rater excluded" if by else "rater included"
    audit.record(
        session, actor=actor, action=action, study_id=rater.study_id, rater=rater.id, **detail
    )
    studies.data_changed(session, rater.study_id, faces=select(Trial.face_id).where(theirs))


def _rating_changed(session: Session, trial: Trial, action: str, actor: str) -> None:
    audit.record(session, actor=actor, action=action, study_id=trial.study_id, rating=trial.id)
    studies.data_changed(session, trial.study_id, faces=[trial.face_id])
    _reanalyse(session, trial.study_id)


def _reanalyse(session: Session, study_id: int) -> None:
    jobs.request(session, study_id, "analyse", automatic=True)

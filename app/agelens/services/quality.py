"""Leaving raters and ratings out of the statistics, and taking that back. Nothing is deleted."""

from collections.abc import Collection

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agelens.db.tables import Rater, Trial
from agelens.errors import NotFound
from agelens.services import audit, jobs, queue, studies


def set_rater_excluded(
    session: Session, study_id: int, rater_id: int, excluded: bool, *, actor: str
) -> Rater:
    """Their ratings leave every statistic, their slots go to others, and they get no more faces.

    Once an admin has reversed that, the screening may still flag them but never excludes them.
    """
    queue.lock(session, study_id)
    rater, by = get_rater(session, study_id, rater_id), "admin" if excluded else None
    if rater.excluded != by:
        rater.trusted = not excluded
        _set_excluded(session, rater, by, actor)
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


def set_rating_excluded(
    session: Session, study_id: int, trial_id: int, excluded: bool, *, actor: str
) -> Trial:
    """A rating counts only while neither it nor its rater is excluded."""
    trial = _locked_rating(session, study_id, trial_id)
    if excluded and trial.excluded in (None, "rater"):
        trial.excluded = "admin"
    elif not excluded and trial.excluded in ("admin", "import"):
        of_rater = session.scalar(select(Rater.excluded).where(Rater.id == trial.rater_id))
        trial.excluded = "rater" if of_rater else None
    else:
        return trial
    action = "rating excluded" if excluded else "rating included"
    audit.record(session, actor=actor, action=action, study_id=study_id, rating=trial.id)
    studies.data_changed(session, study_id, faces=[trial.face_id])
    _reanalyse(session, study_id)
    return trial


def get_rater(session: Session, study_id: int, rater_id: int) -> Rater:
    rater = session.get(Rater, rater_id, populate_existing=True)
    if rater is None or rater.study_id != study_id:
        raise NotFound("There is no such rater in this study.")
    return rater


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


def _reanalyse(session: Session, study_id: int) -> None:
    jobs.request(session, study_id, "analyse", automatic=True)

"""Reading the statistics that the last analysis stored."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import ModelRun, Result, Study
from agelens.survey.curve import SdCurve, fit_curve

NOT_YET = "The statistics have not been worked out yet."


@dataclass(frozen=True)
class Stored:
    value: Any  # None when `missing`
    missing: str | None  # a sentence on what the statistic needs
    computed_at: datetime | None  # when its ratings were read
    current: bool  # no rating, face or setting has changed since


def get(session: Session, study_id: int, name: str) -> Stored:
    found = session.execute(
        select(Result.value, Result.computed_at, Result.revision == Study.revision)
        .join(Study)
        .where(Result.study_id == study_id, Result.name == name)
    ).first()
    if found is None:
        return Stored(None, NOT_YET, None, current=False)
    value, computed_at, current = found
    missing = value.get("missing")
    return Stored(None if missing else value, missing, computed_at, bool(current))


def curve(session: Session, study_id: int) -> SdCurve:
    """The study's SD curve, which is the paper's until the ratings say otherwise."""
    value = get(session, study_id, "curve").value
    if value is None:
        return fit_curve(np.zeros(0, dtype=np.int64), np.zeros(0), resamples=0)
    return SdCurve(*(np.array(value[column.name]) for column in fields(SdCurve)))


def revision(session: Session, study_id: int) -> int:
    """The study's revision that the last finished analysis read, or -1."""
    summary = session.get(Result, (study_id, "summary"))
    return -1 if summary is None else summary.revision


def active_run_id(session: Session, study_id: int) -> int | None:
    return session.scalar(select(ModelRun.id).where(ModelRun.study_id == study_id, ModelRun.active))


def is_current(session: Session, study_id: int) -> bool:
    """Whether another analysis would find the same: raters are also judged against the model."""
    summary = get(session, study_id, "summary")
    return summary.current and summary.value["run_id"] == active_run_id(session, study_id)


def gaps(age_gap: dict[str, Any], perceived_age: float, real_age: float) -> tuple[float, float]:
    """One face's raw and adjusted age gap, given the stored "age_gap" value."""
    raw = perceived_age - real_age
    slope = age_gap["slope"]["value"] if age_gap["slope"] else 0.0
    return raw, raw - age_gap["intercept"] - slope * real_age

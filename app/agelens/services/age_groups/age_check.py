"""How a study's faces would fare at an age check, such as Challenge 25 at a till."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceStatistics, Prediction
from agelens.learning.age_groups.threshold import CheckErrors, check_errors
from agelens.learning.arrays import Floats, Ints
from agelens.services.analysis.stored import active_run_id
from agelens.terms import MAX_AGE


class Ages(BaseModel):
    legal_age: int = Field(default=18, ge=1, le=MAX_AGE)
    challenge_age: int = Field(default=25, ge=1, le=MAX_AGE)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.challenge_age < self.legal_age:
            raise ValueError("the challenge age cannot be under the legal age")
        return self


@dataclass(frozen=True)
class Comparison:
    """One judge's estimates against one kind of truth, for the faces that have both."""

    judge: str  # "model" or "raters"
    against: str  # "real" or "perceived"
    estimate: Floats
    truth: Floats
    person: Ints

    @property
    def key(self) -> str:
        return f"{self.judge}-{self.against}"

    @property
    def title(self) -> str:
        judge = "The model" if self.judge == "model" else "The raters' mean"
        return f"{judge} against {self.against} age"

    def errors(self, legal_age: int, challenge_age: int) -> CheckErrors:
        return check_errors(
            self.estimate, self.truth, self.person, legal_age=legal_age, challenge_age=challenge_age
        )


def comparisons(session: Session, study_id: int) -> list[Comparison]:
    """Those that have faces. Perceived age stands in only for a face without a real age."""
    in_run = Prediction.run_id == active_run_id(session, study_id)
    query = (
        select(
            # The model must not judge a face by that face's own ratings.
            func.coalesce(Prediction.out_of_fold, Prediction.age),
            FaceStatistics.perceived_age,
            Face.real_age,
            case((Face.person.is_(None), -1), else_=func.dense_rank().over(order_by=Face.person)),
        )
        .select_from(Face)
        .outerjoin(FaceStatistics, FaceStatistics.face_id == Face.id)
        .outerjoin(Prediction, (Prediction.face_id == Face.id) & in_run)
        .where(Face.study_id == study_id, ~Face.excluded)
        .where(Face.real_age.is_not(None) | FaceStatistics.perceived_age.is_not(None))
    )
    rows = [tuple(row) for row in session.connection().execute(query)]
    predicted, perceived, real, person = np.array(rows, float).reshape(-1, 4).T
    found = []
    for judge, against, estimate, truth in (
        ("model", "real", predicted, real),
        ("model", "perceived", predicted, np.where(np.isnan(real), perceived, np.nan)),
        ("raters", "real", perceived, real),
    ):
        both = np.isfinite(estimate) & np.isfinite(truth)
        if both.any():
            people = person[both].astype(np.intp)
            found.append(Comparison(judge, against, estimate[both], truth[both], people))
    return found

"""What a model is trained on: each face's age by the rater model, and the study's SD curve."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from agelens.services.analysis.snapshot import load_counted
from agelens.survey.arrays import Floats, Ints, moments
from agelens.survey.curve import AGES, SdCurve, fit_curve


@dataclass(frozen=True)
class FaceLabels:
    """Arrays (faces,). Ages are NaN where a face has no counted rating."""

    n: Ints
    perceived_age: Floats
    adjusted_age: Floats
    worth: Floats  # `n`, with each rating of a noisy rater counted as a fraction
    curve: SdCurve


def load_labels(session: Session, study_id: int, face_ids: Ints) -> FaceLabels:
    """From the counted ratings of these faces, in their order. Leave out excluded faces."""
    face, age, rater = load_counted(session, study_id, np.asarray(face_ids, dtype=np.int64))
    return fit_labels(face, age, rater, n_faces=len(face_ids))


def fit_labels(face: Ints, age: Floats, rater: Ints, *, n_faces: int) -> FaceLabels:
    from agelens.survey.rater_model import fit_raters

    curve = fit_curve(face, age)
    n, mean, _ = moments(face, age, n_faces)
    model = fit_raters(face, age, rater, curve, n_faces=n_faces)
    worth = model.worth * model.typical_noise**2
    return FaceLabels(n, mean, model.age.clip(AGES[0], AGES[-1]), worth, curve)

"""The age gap: perceived minus real age, so that a positive gap means looking older."""

from dataclasses import dataclass

import numpy as np

from agelens.errors import NotEnoughData
from agelens.survey.arrays import Floats, Ints, moments
from agelens.survey.intervals import Effect, two_way_effect

LEAST_FACES = 5


@dataclass(frozen=True)
class AgeGap:
    mean: Effect
    slope: Effect | None  # years of gap a year of real age; None if all are the same age
    intercept: float
    n_faces: int
    n_ratings: int


def age_gap(face: Ints, age: Floats, rater: Ints, real_age: Floats, person: Ints) -> AgeGap:
    """The mean gap, and its straight line on real age, whose residuals are the adjusted gaps.

    Guesses shrink towards middle age, so the raw gap falls with real age whatever people look
    like. `real_age` and `person` are (faces,); photos of one person count as one cluster.
    """
    keep = np.isfinite(real_age[face])
    face, age, rater = face[keep], age[keep], rater[keep]
    n, perceived, _ = moments(face, age, len(real_age))
    rated = n > 0
    if (persons := len(np.unique(person[rated]))) < LEAST_FACES:
        raise NotEnoughData(
            f"The age gap needs rated faces of {LEAST_FACES} people with a real age, and there "
            f"are {persons}. Import a metadata table with a real_age column."
        )
    raw = perceived - real_age
    mean_gap, centre = raw[rated].mean(), real_age[rated].mean()
    spread = np.sum((real_age[rated] - centre) ** 2)
    varies = np.ptp(real_age[rated]) > 0
    slope = (real_age[rated] - centre) @ raw[rated] / spread if varies else 0.0
    line = mean_gap + slope * (real_age - centre)

    # Each rating's part in its face's gap, from which the errors of both estimates follow.
    gap, share = age - real_age[face], 1 / n[face]
    on_mean = share * (gap - mean_gap) / rated.sum()
    on_slope = share * (gap - line[face]) * (real_age[face] - centre)
    return AgeGap(
        mean=two_way_effect(mean_gap, on_mean, person[face], rater),
        slope=two_way_effect(slope, on_slope / spread, person[face], rater) if varies else None,
        intercept=float(mean_gap - slope * centre),
        n_faces=int(rated.sum()),
        n_ratings=len(age),
    )

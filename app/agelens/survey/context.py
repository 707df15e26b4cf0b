"""What moves a guess besides the face: the rater's own age, and the face before."""

from dataclasses import dataclass

import numpy as np

from agelens.errors import NotEnoughData
from agelens.survey.arrays import UNKNOWN, Floats, Ints, count_groups, moments, ratio, renumber
from agelens.survey.crossed import residuals
from agelens.survey.intervals import Effect, two_way_effect

LEAST_RATERS = 5
LEAST_FACES = 5
LEAST_DF = 20


@dataclass(frozen=True)
class Slope:
    per_decade: Effect  # years
    n_ratings: int
    n_raters: int


def own_age_bias(face: Ints, age: Floats, rater: Ints, own_age: Floats, truth: Floats) -> Slope:
    """How much the absolute error grows with each ten years between rater and face.

    `own_age` is (raters,) and `truth` (faces,), NaN where unknown. Positive means that guesses
    are better near the rater's own age.
    """
    rater_age = np.append(own_age, np.nan)[rater]
    return _within_face_and_rater(
        face,
        rater,
        np.abs(rater_age - truth[face]),
        np.abs(age - truth[face]),
        f"Own-age bias needs {LEAST_RATERS} or more raters of various known ages, who rated the "
        "same faces, of various real ages. Ask raters their age in the study's settings, and "
        "import a metadata table with a real_age column.",
    )


def previous_face_pull(face: Ints, age: Floats, rater: Ints, previous: Ints) -> Slope:
    """How far a guess rises with each ten years that the face before it looked.

    `previous` (ratings,) is that face, or -1. Its age is the mean of other raters' guesses: the
    rater's own would let a passing mood look like a pull. Positive means drawn towards it.
    """
    n, mean, _ = moments(face, age, max(count_groups(face), count_groups(previous)) + 1)
    own_n, own_mean = _own_ratings(face, age, rater, previous)
    others = ratio(n[previous] * mean[previous] - own_n * own_mean, n[previous] - own_n)
    # A face that always follows the same one has nothing to compare, however `others` varies.
    follows = previous != UNKNOWN
    varies = moments(face[follows], previous[follows].astype(np.float64), len(n))[2] > 0
    others[~varies[face]] = np.nan
    return _within_face_and_rater(
        face,
        rater,
        others,
        age,
        f"The pull of the previous face needs the order of showing from {LEAST_RATERS} or more "
        "raters, who rated the same faces in different orders.",
    )


def _own_ratings(face: Ints, age: Floats, rater: Ints, wanted: Ints) -> tuple[Ints, Floats]:
    """For each rating, the count and mean of its rater's ratings of the face `wanted`."""
    stride = count_groups(rater) + 1
    keys = np.concatenate([face, wanted]) * stride + np.tile(rater, 2)
    cell = np.unique(keys, return_inverse=True)[1]
    n, mean, _ = moments(cell[: len(face)], age, count_groups(cell))
    return n[cell[len(face) :]], np.nan_to_num(mean)[cell[len(face) :]]


def _within_face_and_rater(face: Ints, rater: Ints, x: Floats, y: Floats, missing: str) -> Slope:
    """The slope of y on x with a fixed effect for every face and every rater."""
    keep = np.isfinite(x) & (rater != UNKNOWN)
    keep[keep] = np.bincount(face[keep])[face[keep]] > 1  # a lone rating is all face effect
    face, rater, x, y = renumber(face[keep]), renumber(rater[keep]), x[keep], y[keep]
    n_faces, n_raters = count_groups(face), count_groups(rater)
    df = len(y) - n_faces - n_raters
    if n_raters < LEAST_RATERS or n_faces < LEAST_FACES or df < LEAST_DF:
        raise NotEnoughData(missing)
    decades, y = residuals(face, rater, x / 10), residuals(face, rater, y)
    spread = decades @ decades
    if spread < 1e-4 * len(y):
        raise NotEnoughData(missing)
    slope = float(decades @ y / spread)
    # Fitting the raters' effects shrinks the residuals; clustering by face does not undo that.
    influence = decades * (y - slope * decades) / spread * np.sqrt((df + n_raters) / df)
    return Slope(two_way_effect(slope, influence, face, rater), len(y), n_raters)

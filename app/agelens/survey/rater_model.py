"""Each rater's bias and noise, and the ages of the faces once both are allowed for.

    rating = face's age + rater's bias + noise of SD (rater's factor × w(face's age))

This is the subject model of ITU-T P.910 Annex E with an age-dependent scale. Biases are shrunk
towards 0 and factors towards the typical rater's, so that a few ratings cannot dominate.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agelens.survey.arrays import UNKNOWN, Floats, Ints, count_groups, group_sum, moments, ratio
from agelens.survey.crossed import rater_effects

ROUNDS = 8

# A rater's factor starts from the typical rater's with the weight of this many ratings.
PRIOR_RATINGS = 10

# The spread of biases starts from this share of w, with the weight of this many raters.
PRIOR_BIAS = 0.3
PRIOR_RATERS = 2


@dataclass(frozen=True)
class RaterModel:
    age: Floats  # (faces,) the adjusted age; NaN if unrated
    worth: Floats  # (faces,) its precision, as a number of ratings of SD w
    bias: Floats  # (raters,) years; positive guesses older
    noise: Floats  # (raters,) the factor on w, no less than the typical one
    bias_sd: float  # years: how far raters' biases spread
    typical_noise: float
    unbiased: Floats  # (ratings,) each rating less its rater's bias
    precision: Floats  # (ratings,) 1 / (factor × w)²


def fit_raters(
    face: Ints,
    age: Floats,
    rater: Ints,
    sd: Callable[[Floats], Floats] = np.ones_like,
    *,
    n_faces: int = 0,
    n_raters: int = 0,
) -> RaterModel:
    """Alternate between the ages and biases, by least squares, and the variances.

    `sd` is w, constant by default. Ratings by unknown raters share one factor and have no bias.
    """
    anonymous = max(n_raters, count_groups(rater))
    who = np.where(rater == UNKNOWN, anonymous, rater)
    n, face_age, _ = moments(face, age, n_faces)
    w2 = sd(face_age)[face] ** 2

    # With nothing to compare, w is taken at its word: hence the one imaginary rating.
    within = np.sum((age - face_age[face]) ** 2 / w2)
    typical = float((1 + within) / (1 + len(age) - np.sum(n > 0)))
    factor2 = np.full(anonymous + 1, typical)
    prior_bias2 = PRIOR_BIAS**2 * typical * (w2.mean() if len(age) else 1.0)
    bias2 = prior_bias2

    for _ in range(ROUNDS):
        precision = 1 / (factor2[who] * w2)
        penalty = np.full(anonymous + 1, 1 / bias2)
        penalty[anonymous] = 1e12
        bias = _biases(face, who, age, precision, penalty)
        face_age, face_precision = _weighted_means(face, age - bias[who], precision, len(n))
        # A rating says nothing about its rater to the extent that it decides its face's age.
        freedom = 1 - precision / face_precision[face]
        information = group_sum(who, precision * freedom, anonymous + 1)
        determined = information / (information + penalty)
        bias2 = (PRIOR_RATERS * prior_bias2 + bias @ bias) / (PRIOR_RATERS + determined.sum())

        w2 = sd(face_age)[face] ** 2
        squares = group_sum(who, (age - bias[who] - face_age[face]) ** 2 / w2, anonymous + 1)
        df = np.maximum(group_sum(who, freedom, anonymous + 1) - determined, 0)
        typical = _typical_variance(squares, df, typical)
        factor2 = (PRIOR_RATINGS * typical + squares) / (PRIOR_RATINGS + df)
        # Agreement is not accuracy: timid raters who stay near the middle look precise. So none
        # counts for more than the typical rater.
        factor2 = np.maximum(factor2, typical)

    precision = 1 / (factor2[who] * w2)
    unbiased = age - bias[who]
    face_age, _ = _weighted_means(face, unbiased, precision, len(n))
    return RaterModel(
        age=face_age,
        worth=group_sum(face, 1 / factor2[who], len(n)),
        bias=bias[:anonymous],
        noise=np.sqrt(factor2[:anonymous]),
        bias_sd=float(np.sqrt(bias2)),
        typical_noise=float(np.sqrt(typical)),
        unbiased=unbiased,
        precision=precision,
    )


def _biases(face: Ints, who: Ints, age: Floats, precision: Floats, penalty: Floats) -> Floats:
    if not len(age):
        return np.zeros(len(penalty))
    return rater_effects(face, who, age, precision, penalty, rtol=1e-6)


def _weighted_means(face: Ints, age: Floats, precision: Floats, size: int) -> tuple[Floats, Floats]:
    total = group_sum(face, precision, size)
    return ratio(group_sum(face, precision * age, size), total), total


def _typical_variance(squares: Floats, df: Floats, previous: float) -> float:
    """The median over raters, weighted by their data, so that careless ones do not raise it."""
    # Two imaginary ratings each keep the median of very short records from reading low.
    variance = (2 * previous + squares) / (2 + df)
    if df.sum() < 1:
        return previous
    return max(float(np.quantile(variance, 0.5, weights=df, method="inverted_cdf")), 1e-6)

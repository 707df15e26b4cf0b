"""Perception variance: the SD of people's guesses as a smooth function of age."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from agelens.survey.arrays import Floats, Ints, group_sum, moments, ratio
from agelens.terms import MAX_AGE

AGES = np.arange(MAX_AGE + 1.0)

# Whole-year answers carry this much rounding error, even when everyone agrees.
MIN_VARIANCE = 1 / 12

# Faces of one age differ in how hard they are: their variances scatter like a chi-square with
# about this many degrees of freedom. It caps what one face can say about the curve, and is the
# weight that the curve has in one face's SD.
FACE_DF = 10


@dataclass(frozen=True)
class SdCurve:
    """w(age) with its 95% band, and the ratings behind each year, on the grid 0 to 110."""

    ages: Floats
    sd: Floats
    low: Floats
    high: Floats
    n_ratings: Ints

    def __call__(self, ages: ArrayLike) -> Floats:
        return np.interp(np.asarray(ages, dtype=np.float64), self.ages, self.sd)


def paper_sd(ages: ArrayLike) -> Floats:
    """An approximation to the curve of Ueki, Sugiyama and Ihara (2010), from their description."""
    years = np.asarray(ages, dtype=np.float64)
    rise = 4.5 / (1 + np.exp(-(years - 23) / 4))
    fall = 1.5 / (1 + np.exp(-(years - 58) / 5))
    return 2 + rise - fall


def fit_curve(
    face: Ints, age: Floats, *, against: Floats | None = None, resamples: int = 200, seed: int = 0
) -> SdCurve:
    """Pool the variances of faces with two or more ratings into a smooth curve.

    `against` (faces,) places each face on the age axis, NaN leaving it out; the default is its
    mean rating. The fit is a gamma regression, which averages variances and not SDs:

        E s² = paper_sd(a)² exp f(a),    f ~ a Gaussian process with mean 0

    so it is the paper's curve without data, and the data's own once there is enough. The band
    is a Bayesian bootstrap over faces in which each resample also redraws the prior mean, so
    that it widens where no face lies. With `resamples=0` the band is the curve itself.
    """
    n, mean, squares = moments(face, age, 0 if against is None else len(against))
    position = mean if against is None else against
    usable = (n > 1) & np.isfinite(position)
    n, squares = n[usable], squares[usable]
    year = np.clip(np.rint(position[usable]), 0, AGES[-1]).astype(np.int64)
    relative = np.maximum(squares / (n - 1), MIN_VARIANCE) / paper_sd(AGES)[year] ** 2
    information = 1 / (2 / (n - 1) + 2 / FACE_DF)

    rng = np.random.default_rng(seed)
    weight = np.empty((1 + resamples, len(AGES)))
    total = np.empty_like(weight)
    for row in range(len(weight)):
        drawn = information * rng.standard_exponential(len(n)) if row else information
        weight[row] = group_sum(year, drawn, len(AGES))
        total[row] = group_sum(year, drawn * relative, len(AGES))
    prior_mean = rng.standard_normal((len(weight), _basis().shape[1]))
    prior_mean[0] = 0

    log_ratio = _gamma_regression(weight, ratio(total, weight, 1.0), prior_mean)
    curves = np.maximum(paper_sd(AGES) * np.exp(log_ratio / 2), np.sqrt(MIN_VARIANCE))
    low, high = np.quantile(curves, [0.025, 0.975], axis=0)
    counts = np.bincount(np.repeat(year, n), minlength=len(AGES))
    return SdCurve(AGES, curves[0], np.minimum(low, curves[0]), np.maximum(high, curves[0]), counts)


@cache
def _basis() -> Floats:
    """B (ages, 14) such that B z, with z standard normal, is a draw of f."""
    # Stiff on purpose: one wild guess moves a baby out of its year, so the youngest years hold
    # only the faces that drew none, and a looser curve would dive there.
    distance = np.sqrt(3) * np.abs(AGES[:, None] - AGES) / 20
    matern = (1 + distance) * np.exp(-distance)
    overall_level = 0.5
    values, vectors = np.linalg.eigh(overall_level + 0.1 * matern)
    return vectors[:, -14:] * np.sqrt(values[-14:])


def _gamma_regression(weight: Floats, observed: Floats, prior_mean: Floats) -> Floats:
    """Per row, the f = B z that minimises Σ weight (f + observed e⁻ᶠ) + |z - prior_mean|² / 2."""
    basis = _basis()
    z = np.zeros_like(prior_mean)
    for _ in range(50):
        excess = observed * np.exp(-z @ basis.T)
        gradient = (weight * (excess - 1)) @ basis - (z - prior_mean)
        # The larger of the observed and expected curvatures: either alone can overshoot.
        curvature = weight * np.maximum(excess, 1)
        hessian = (basis.T * curvature[:, None, :]) @ basis + np.eye(basis.shape[1])
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        z += step
        if np.abs(step).max() < 1e-3:
            break
    return z @ basis.T

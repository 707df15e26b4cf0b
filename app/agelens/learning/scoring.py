"""The errors that users see: out of fold, with rater noise removed, and with an interval.

Against single ratings a true MAE of 3.5 years reads about 5.6. So each of many rounds draws the
faces' true perceived ages from their posterior, given ratings and prediction, and scores the
predictions against those. The rounds vary the raters' noise by as much as the SD curve is unsure.
For the interval alone, they also reweight whole people (a Bayesian bootstrap).
"""

import numpy as np

from agelens.learning.arrays import Floats, Ints
from agelens.learning.metrics import BRACKETS, bracket_of
from agelens.learning.residuals import Residuals
from agelens.learning.results import Score

ROUNDS = 200
MIN_FACES = 10
ALL = "All ages"


def score(residuals: Residuals, seed: int, rows: Ints | None = None) -> list[Score]:
    """The overall score, then that of each age bracket with enough faces; of `rows` if given."""
    residuals = residuals.allowing_for_strays()
    rng = np.random.default_rng(seed)
    chosen = np.ones(len(residuals.count))
    if rows is not None:
        chosen = np.isin(np.arange(len(chosen)), rows).astype(float)
    scale, noise_of_mean = residuals.scale, 1 / residuals.count
    people, person = np.unique(residuals.groups, return_inverse=True)
    shape = residuals.variance / residuals.overall_variance()
    raw = np.abs(residuals.observed - residuals.predicted)
    # Raters' errors have heavier tails than a normal's, which about halves the degrees of freedom.
    freedom = max(float(np.sum(np.maximum(np.rint(residuals.count) - 1, 0))) / 2, 10)

    plain, reweighted = np.empty((2, ROUNDS, 4, len(BRACKETS)))
    for turn in range(ROUNDS):
        weights = rng.exponential(size=len(people))[person] * chosen
        noise = rng.chisquare(freedom) / freedom
        variance = shape * residuals.overall_variance(weights, noise)
        trust = variance / (variance + noise * noise_of_mean)
        doubt = np.sqrt(trust * noise * noise_of_mean) * rng.standard_normal(len(trust))
        truth = scale.unwarp(residuals.warped + trust * residuals.values + doubt)
        error = np.abs(truth - residuals.predicted)
        terms = (error, np.square(error / scale.sd_at(truth)), raw, 1)
        bracket = bracket_of(truth)
        plain[turn] = [np.bincount(bracket, chosen * term, len(BRACKETS)) for term in terms]
        reweighted[turn] = [np.bincount(bracket, weights * term, len(BRACKETS)) for term in terms]

    return [
        _summarise(ALL, plain.sum(axis=2), reweighted.sum(axis=2)),
        *(
            _summarise(label, plain[..., index], reweighted[..., index])
            for index, label in enumerate(BRACKETS)
            if round(plain[:, 3, index].mean()) >= MIN_FACES
        ),
    ]


def _summarise(label: str, plain: Floats, reweighted: Floats) -> Score:
    """From each round's sums of error, weighted squared error, raw error and faces."""
    # The mean, because a median of the rounds would discount the model's rare gross misses.
    *totals, n_faces = plain.mean(axis=0).tolist()
    mae, wmse, raw_mae = (total / n_faces for total in totals)
    occupied = reweighted[reweighted[:, 3] > 0]
    limits = np.quantile(occupied[:, :2] / occupied[:, 3:], [0.025, 0.975], axis=0)
    (mae_low, wmse_low), (mae_high, wmse_high) = limits.tolist()
    return Score(label, round(n_faces), mae, mae_low, mae_high, wmse, wmse_low, wmse_high, raw_mae)

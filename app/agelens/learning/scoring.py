"""The errors that users see: out of fold, with rater noise removed, and with an interval.

Against single ratings a true MAE of 3.5 years reads about 5.6. So each of many rounds draws the
faces' true perceived ages from their posterior, given ratings and prediction, and scores the
predictions against those. The same rounds reweight whole people (a Bayesian bootstrap) and vary
the raters' noise by as much as the SD curve is unsure.
"""

import numpy as np

from agelens.learning.arrays import Ints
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

    sums = np.empty((ROUNDS, 5, len(BRACKETS)))
    for round_sums in sums:
        weights = rng.exponential(size=len(people))[person] * chosen
        noise = rng.chisquare(freedom) / freedom
        variance = shape * residuals.overall_variance(weights, noise)
        trust = variance / (variance + noise * noise_of_mean)
        doubt = np.sqrt(trust * noise * noise_of_mean) * rng.standard_normal(len(trust))
        truth = scale.unwarp(residuals.warped + trust * residuals.values + doubt)
        error = np.abs(truth - residuals.predicted)
        terms = (error, np.square(error / scale.sd_at(truth)), raw, 1)
        bracket = bracket_of(truth)
        round_sums[:4] = [np.bincount(bracket, weights * term, len(BRACKETS)) for term in terms]
        round_sums[4] = np.bincount(bracket, chosen, len(BRACKETS))

    scores = []
    for label, part in zip(
        (ALL, *BRACKETS), (sums.sum(axis=2), *sums.transpose(2, 0, 1)), strict=True
    ):
        n_faces = round(part[:, 4].mean())
        if label == ALL or n_faces >= MIN_FACES:
            occupied = part[part[:, 3] > 0]
            mae, wmse, raw_mae = np.quantile(
                occupied[:, :3] / occupied[:, 3:4], [0.5, 0.025, 0.975], axis=0
            ).T.tolist()
            scores.append(Score(label, n_faces, *[*mae, *wmse, raw_mae[0]]))
    return scores

"""Splits out-of-fold residuals into the model's error and the raters' noise.

On the warped axis the mean of n ratings has noise of variance 1/n, so a residual has variance
s² + 1/n, where s² is the model's own error. Intervals, model-assisted estimates and the scores
all rest on s², which is estimated as a smooth function of the predicted age.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agelens.learning.arrays import Floats, Ints
from agelens.learning.inputs import AgeScale

COVERAGE = 0.9
LEAST_VARIANCE = 0.01
BANDWIDTH = 1.0  # of the smoothing of s², in rater SDs
STRAY = 2.5  # residuals beyond this many SDs are partly put down to a stray rating
PRIOR_FACES = 30  # the pull of the overall s² on the local one


@dataclass(frozen=True)
class Residuals:
    """One entry for each rated face."""

    scale: AgeScale
    observed: Floats  # the mean of its ratings, in years
    predicted: Floats  # out of fold, in years
    count: Floats
    groups: Ints

    @cached_property
    def warped(self) -> Floats:
        return self.scale.warp(self.predicted)

    @cached_property
    def values(self) -> Floats:
        return self.scale.warp(self.observed) - self.warped

    @cached_property
    def _information(self) -> Floats:
        """The inverse variance of a squared residual, up to a constant."""
        rough = max(float(np.mean(self.values**2 - 1 / self.count)), 0.2)
        return (rough + 1 / self.count) ** -2

    def overall_variance(self, weights: Floats | float = 1.0, noise: float = 1.0) -> float:
        """s² over all faces, if one rater's variance is `noise` times the curve's."""
        excess = self.values**2 - noise / self.count
        return max(float(np.average(excess, weights=weights * self._information)), LEAST_VARIANCE)

    @cached_property
    def variance_curve(self) -> Floats:
        """s² for a prediction at each age of the scale's grid."""
        grid = self.scale.warp(self.scale.ages)
        cell = np.minimum(np.searchsorted(grid, self.warped), len(grid) - 1)
        nearness = np.exp(-0.5 * np.square((grid[:, None] - grid) / BANDWIDTH))
        excess = self.values**2 - 1 / self.count
        totals = nearness @ np.bincount(cell, self._information * excess, len(grid))
        weights = nearness @ np.bincount(cell, self._information, len(grid))
        pull, overall = PRIOR_FACES * self._information.mean(), self.overall_variance()
        return np.maximum((totals + pull * overall) / (weights + pull), overall / 4)

    @cached_property
    def variance(self) -> Floats:
        return np.interp(self.predicted, self.scale.ages, self.variance_curve)

    def allowing_for_strays(self) -> "Residuals":
        """With a lower count for each face whose residual is too large for normal noise.

        People's guesses have heavy tails. The excess is shared between raters and model in
        proportion to their variances, so it is the model that answers for a well-rated face.
        """
        noise = 1 / self.count
        total = self.variance + noise
        excess = np.maximum(self.values**2 - STRAY**2 * total, 0)
        return replace(self, count=1 / (noise + excess * (noise / total) ** 2))

    def half_widths(self) -> Floats:
        """Of the 90% interval on the warped axis, at each age of the grid.

        The multiple of s is the residuals' own quantile, as in conformal prediction.
        """
        standard = np.abs(self.values) / np.sqrt(self.variance + 1 / self.count)
        level = min(COVERAGE * (1 + 1 / len(standard)), 1.0)
        return float(np.quantile(standard, level)) * np.sqrt(self.variance_curve)

    def assisted(self) -> Floats:
        """Each face's ratings and its prediction, blended by their precisions."""
        trust = self.variance / (self.variance + 1 / self.allowing_for_strays().count)
        return self.scale.unwarp(self.warped + trust * self.values)

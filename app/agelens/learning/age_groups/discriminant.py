"""Fisher's discriminant on a Gaussian kernel, fitted so that its training points are honest.

It is found in two steps (Hastie, Tibshirani and Buja, "Flexible Discriminant Analysis by Optimal
Scoring", JASA 1994): a ridge regression onto class indicators, then Fisher's criterion on the
regression's outputs. With more features than faces, a fitted face lands almost on its class mean
and a new face does not, so clusters of fitted faces would describe nothing. Every output used here
therefore comes from a regression that left out that face's fold.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, eigh, solve_triangular

from agelens.learning.age_groups.landmarks import Landmarks
from agelens.learning.arrays import Floats, Ints, at_most, blocks

MAX_LANDMARKS = 2500
JITTER = 1e-3  # keeps the kernel matrix of duplicate photos positive definite


class KernelBasis:
    """Faces as (n, m) `rows` whose inner products approximate the kernel (Nyström's method)."""

    def __init__(self, features: Floats, rng: np.random.Generator) -> None:
        chosen = at_most(MAX_LANDMARKS, np.arange(len(features)), rng)
        self.landmarks = Landmarks.at(features[chosen])
        self.rows = np.empty((len(features), len(chosen)), np.float32)
        for block in blocks(len(features)):
            self.rows[block] = self.landmarks.kernel(features[block])
        own = self.landmarks.own_kernel()
        own[np.diag_indices_from(own)] += JITTER
        self._root = cholesky(own.T, lower=True, overwrite_a=True).astype(np.float32)
        self.mean = self.rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        for block in blocks(len(features)):
            centred = self.rows[block] - self.mean
            self.rows[block] = solve_triangular(self._root, centred.T, lower=True).T

    def on_kernel(self, weights: Floats) -> Floats:
        """Weights on `rows` -> the same map as weights on (kernel values - `mean`)."""
        return solve_triangular(self._root, weights, lower=True, trans="T")


class FoldRidge:
    """Ridge regressions from (n, m) rows to (n, t) targets, with any of the folds left out."""

    def __init__(self, rows: Floats, targets: Floats, fold: Ints) -> None:
        self._rows = rows
        self._targets = (targets - targets.mean(axis=0)).astype(np.float32)
        self._folds = [np.flatnonzero(fold == each) for each in np.unique(fold)]
        self._grams, self._moments = [], []
        for members in self._folds:
            own = rows[members]
            self._grams.append(own.T @ own)
            self._moments.append(own.T @ self._targets[members])
        self._solved: dict[tuple[float, frozenset[int]], Floats] = {}

    def weights(self, penalty: float) -> Floats:
        """(m, t), fitted on all the faces."""
        return self._solve(penalty, frozenset())

    def outputs(self, penalty: float, unseen: int | None = None) -> Floats:
        """(n, t): for each face, by a fit that saw neither its fold nor the fold `unseen`."""
        outputs = np.empty(self._targets.shape)
        for fold, members in enumerate(self._folds):
            without = frozenset({fold} if unseen is None else {fold, unseen})
            outputs[members] = self._rows[members] @ self._solve(penalty, without)
        return outputs

    def _solve(self, penalty: float, without: frozenset[int]) -> Floats:
        if (penalty, without) not in self._solved:
            gram = np.diag(np.full(self._rows.shape[1], penalty, np.float32))
            moment = np.zeros_like(self._moments[0])
            for fold in set(range(len(self._folds))) - without:
                gram += self._grams[fold]
                moment += self._moments[fold]
            factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
            self._solved[penalty, without] = cho_solve(factor, moment, check_finite=False)
        return self._solved[penalty, without]


def fisher_axes(points: Floats, classes: Ints, dimensions: int) -> Floats:
    """(t, k): the leading solutions of S_b v = λ S_w v, scaled to unit within-class variance."""
    names, classes = np.unique(classes, return_inverse=True)
    means = np.stack([points[classes == each].mean(axis=0) for each in range(len(names))])
    within, between = points - means[classes], means[classes] - points.mean(axis=0)
    scatter = within.T @ within / len(points)
    # Indicators add up to a constant, so the scatter of their regressions is singular.
    scatter[np.diag_indices_from(scatter)] += 1e-3 * points.var(axis=0).mean() + 1e-12
    axes = eigh(between.T @ between / len(points), scatter)[1]
    return axes[:, ::-1][:, : max(1, min(dimensions, len(names) - 1))]

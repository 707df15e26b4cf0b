"""Weighted manifold regression (Ueki, Sugiyama and Ihara, 2010), generalised and self-tuning."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.blas import dtrmm
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from agelens.learning.arrays import Floats, Ints, at_most, blocks
from agelens.learning.basis import Basis, Penalty
from agelens.learning.kernel import distances_within, gaussian, squared_distances
from agelens.learning.tuning import Sample, tune
from agelens.learning.validation import group_batches, left_out, whole_groups

TUNING_ROWS = 1000
UNLABELLED = 300
PRECISIONS = [np.float64, np.float32]


class ManifoldRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """f(x) = c + Σ αᵢ k(x, xᵢ) over b basis points, with a Gaussian kernel of width σ, minimising

        (1/l) Σ dᵢ (yᵢ - f(xᵢ))²  +  λ αᵀRα  +  (μ / b²) fᵀLf

    over l labelled rows with weights d. L is the Laplacian of the basis points' neighbour graph.
    `ManifoldRegressor.paper()` is the paper's equation 5.

    Parameters
    ----------
    sigma, lam, mu : float or None
        None chooses the value by leave-one-group-out error.
    penalty : "function" for R = K, as in kernel ridge; "coefficients" for the paper's R = I.
    centre : whether c is the weighted mean of y, or 0.
    neighbours, gamma : the graph's h and γ.
    max_labelled, max_unlabelled : the most rows of each kind in the basis. Every labelled row
        is fitted whether or not it is in the basis, so time and memory are linear in l.
    random_state : seeds those choices.

    Attributes
    ----------
    sigma_, lam_, mu_ : the values used.
    basis_ (b, d), dual_coef_ (b,), intercept_ : the xᵢ, α and c.
    out_of_fold_ (l,) : each row's prediction by the model fitted without the labels of its group.
    """

    def __init__(
        self,
        *,
        sigma: float | None = None,
        lam: float | None = None,
        mu: float | None = None,
        penalty: Penalty = "function",
        centre: bool = True,
        neighbours: int = 5,
        gamma: float = 1.0,
        max_labelled: int = 1500,
        max_unlabelled: int = UNLABELLED,
        random_state: int | None = 0,
    ) -> None:
        self.sigma = sigma
        self.lam = lam
        self.mu = mu
        self.penalty = penalty
        self.centre = centre
        self.neighbours = neighbours
        self.gamma = gamma
        self.max_labelled = max_labelled
        self.max_unlabelled = max_unlabelled
        self.random_state = random_state

    @classmethod
    def paper(cls) -> Self:
        return cls(penalty="coefficients", centre=False, max_unlabelled=5000)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        unlabelled: Floats | None = None,
        groups: Ints | None = None,
    ) -> Self:
        """X (l, d), y (l,) or (l, outputs), unlabelled (u, d).

        Rows with one value of `groups` share a fold. Tuning looks at the first output only.
        """
        if any(v is not None and v <= 0 for v in (self.sigma, self.lam)) or (self.mu or 0) < 0:
            raise ValueError("sigma and lam must be positive, and mu must not be negative.")
        x, labels = validate_data(self, X, y, dtype=PRECISIONS, y_numeric=True, multi_output=True)
        weights = _check_sample_weight(sample_weight, x, dtype=np.float64, ensure_non_negative=True)
        groups = np.arange(len(x)) if groups is None else np.asarray(groups)
        rng = np.random.default_rng(self.random_state)

        self.basis_ = x[at_most(self.max_labelled, np.arange(len(x)), rng)]
        if unlabelled is not None:
            extra = unlabelled[at_most(self.max_unlabelled, np.arange(len(unlabelled)), rng)]
            self.basis_ = np.concatenate([self.basis_, extra], dtype=x.dtype)
        self.intercept_ = np.average(labels, axis=0, weights=weights) if self.centre else 0.0
        targets = (labels.astype(np.float64) - self.intercept_).reshape(len(x), -1)

        basis = self._tune(x, targets[:, 0], weights, groups, rng)
        alpha, residuals = self._solve(basis, x, targets, weights, groups)
        self.dual_coef_ = alpha.reshape(-1, *labels.shape[1:])
        self.out_of_fold_ = labels - residuals.reshape(labels.shape)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        x = validate_data(self, X, dtype=PRECISIONS, reset=False)
        parts = [self._kernel(x[rows]) @ self.dual_coef_ for rows in blocks(len(x))]
        return np.concatenate(parts) + self.intercept_

    def _kernel(self, x: Floats) -> Floats:
        return gaussian(squared_distances(x, self.basis_).astype(np.float64), self.sigma_)

    def _tune(
        self, x: Floats, targets: Floats, weights: Floats, groups: Ints, rng: np.random.Generator
    ) -> Basis:
        """Sets sigma_, lam_ and mu_. The ridge lλ, unlike λ, carries over from a subsample."""
        squared = distances_within(self.basis_)
        basis = Basis(squared, self.sigma or 1.0, self.penalty, self.neighbours, self.gamma)
        if self.sigma is not None and self.lam is not None and self.mu is not None:
            self.sigma_, self.lam_, self.mu_ = self.sigma, self.lam, self.mu
            return basis
        rows = whole_groups(groups, TUNING_ROWS, rng)
        distances = squared_distances(x[rows], self.basis_).astype(np.float64)
        best = tune(
            Sample(distances, targets[rows], weights[rows], groups[rows]),
            basis,
            sigma=self.sigma,
            ridge=None if self.lam is None else self.lam * len(x),
            manifold=self.mu is None,
        )
        self.sigma_, self.lam_ = best.basis.sigma, best.ridge / len(x)
        self.mu_ = best.ratio * self.lam_ if self.mu is None else self.mu
        return best.basis

    def _solve(
        self, basis: Basis, x: Floats, targets: Floats, weights: Floats, groups: Ints
    ) -> tuple[Floats, Floats]:
        """α and the left-out residuals.

        With the penalty written as CCᵀ, β = Cᵀα is a plain ridge regression on KC⁻ᵀ. That is far
        better conditioned than equation 5 as printed.
        """
        root = basis.penalty_root(self.mu_ / self.lam_)
        root_weights = np.sqrt(np.maximum(weights, 1e-12 * weights.max()))[:, None]

        def kernel(rows: Ints | slice) -> Floats:
            return self._kernel(x[rows]) * root_weights[rows]

        weighted = targets * root_weights
        gram = len(x) * self.lam_ * np.eye(len(root))
        moment = np.zeros((len(root), targets.shape[1]))
        for block in blocks(len(x)):
            part = _whitened(kernel(block), root)
            gram += part.T @ part
            moment += part.T @ weighted[block]
        gram_root = cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
        beta = cho_solve((gram_root, True), moment, check_finite=False)
        alpha = solve_triangular(root, beta, lower=True, trans="T", check_finite=False)

        residuals, both_roots = np.empty_like(targets), dtrmm(1, root, gram_root, lower=True)
        for rows in group_batches(groups):
            part = kernel(rows.ravel())
            fitted = (part @ alpha).reshape(*rows.shape, -1)
            factor = _whitened(part, both_roots)
            residuals[rows] = left_out(factor.reshape(*rows.shape, -1), weighted[rows] - fitted)
        return alpha, residuals / root_weights


def _whitened(rows: Floats, root: Floats) -> Floats:
    """rows × root⁻ᵀ for a lower triangular root. It overwrites `rows`."""
    return solve_triangular(root, rows.T, lower=True, overwrite_b=True, check_finite=False).T

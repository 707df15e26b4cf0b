"""Chooses σ, λ and μ by leave-one-person-out error.

One eigendecomposition gives the error at every λ, so only σ and μ/λ cost a fit each.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh, solve_triangular

from agelens.learning.arrays import Floats, Ints
from agelens.learning.basis import Basis
from agelens.learning.kernel import gaussian
from agelens.learning.validation import group_batches, left_out

WIDTHS = (0.7, 1.2, 2.0)  # times the typical distance between two faces
RIDGES = np.logspace(-3, 3, 19)  # times the mean eigenvalue, leaving out the constant's
SMOOTHINGS = (0.03, 0.3, 3.0)  # times Basis.even_ratio
WORTHWHILE = 0.995  # the manifold term has to cut the error to this share to be used


@dataclass(frozen=True)
class Sample:
    """The m labelled rows that tuning sees."""

    squared: Floats  # (m, b) distances to the basis
    targets: Floats
    weights: Floats
    groups: Ints


@dataclass(frozen=True)
class Setting:
    basis: Basis
    ridge: float  # lλ
    ratio: float  # μ/λ
    error: float


def tune(
    sample: Sample, basis: Basis, *, sigma: float | None, ridge: float | None, manifold: bool
) -> Setting:
    """The best σ without the manifold term, then the best μ at that σ. Given values are kept."""
    typical = float(np.sqrt(basis.squared.mean())) or 1.0
    widths = [typical * width for width in WIDTHS] if sigma is None else [sigma]
    plain = min(
        (_best_ridge(sample, replace(basis, sigma=width), 0.0, ridge) for width in widths),
        key=lambda setting: setting.error,
    )
    best = plain
    for smoothing in SMOOTHINGS if manifold else ():
        tried = _best_ridge(sample, plain.basis, smoothing * plain.basis.even_ratio, ridge)
        if tried.error > best.error:
            break
        best = tried
    return best if best.error < WORTHWHILE * plain.error else plain


def _best_ridge(sample: Sample, basis: Basis, ratio: float, ridge: float | None) -> Setting:
    root_weights = np.sqrt(sample.weights)
    kernel = gaussian(sample.squared, basis.sigma) * root_weights[:, None]
    design = solve_triangular(basis.penalty_root(ratio), kernel.T, lower=True, check_finite=False)
    values, vectors = eigh(design.T @ design, driver="evd", check_finite=False)
    values = np.maximum(values, 0)
    typical = max(values[:-1].sum(), 1e-6 * values[-1], 1e-12) / len(values)
    ridges = typical * RIDGES if ridge is None else np.array([ridge])

    targets = sample.targets * root_weights
    shrinks = values / (values + ridges[:, None])
    residuals = targets - (shrinks * (targets @ vectors)) @ vectors.T
    errors = np.zeros(len(ridges))
    for rows in group_batches(sample.groups):
        errors += _left_out_errors(vectors[rows], shrinks, residuals[:, rows])
    best = np.argmin(errors)
    return Setting(basis, float(ridges[best]), ratio, float(errors[best]))


def _left_out_errors(vectors: Floats, shrinks: Floats, residuals: Floats) -> Floats:
    """(groups, size, m), (ridges, m), (ridges, groups, size) -> the squared error per ridge."""
    if vectors.shape[1] == 1:  # the usual case, for all ridges in one product
        leverages = shrinks @ np.square(vectors[:, 0]).T
        return np.square(residuals[:, :, 0] / (1 - leverages)).sum(axis=1)
    pairs = zip(np.sqrt(shrinks), residuals, strict=True)
    return np.array([np.square(left_out(vectors * root, r[..., None])).sum() for root, r in pairs])

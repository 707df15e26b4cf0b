"""How much of the variation in ratings is due to faces, to raters, and to neither."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.csgraph import connected_components

from agelens.errors import NotEnoughData
from agelens.survey.arrays import UNKNOWN, Floats, Ints, count_groups, group_sum, moments, renumber
from agelens.survey.crossed import residuals

LEAST_DF = 3

# REML factorises a matrix with a row for each rater (or face, if fewer) some fifty times.
REML_LEVELS = 500
REML_RATINGS = 50_000

_TINY = 1e-9


@dataclass(frozen=True)
class Components:
    """Variances in years², with the shape of the design. Moment estimates may be negative."""

    method: str  # "one-way ANOVA", "two-way ANOVA", "REML" or "Henderson III"
    face: float
    rater: float | None  # None when raters are unknown: it is then part of the residual
    residual: float
    n_ratings: int
    n_faces: int
    n_raters: int
    face_df: int
    rater_df: int
    residual_df: int
    # The multipliers of `face` and `rater` in their expected mean squares. In a complete table,
    # the numbers of raters and of faces.
    per_face: float
    per_rater: float
    harmonic_ratings: float  # a face


def variance_components(face: Ints, age: Floats, rater: Ints) -> Components:
    """Fit rating = mean + face + rater + residual, all three random, on a table with any gaps.

    Raters are modelled if most ratings name one, and then only those ratings are used.
    """
    named = rater != UNKNOWN
    if 2 * named.sum() > len(age):
        try:
            return _two_way(renumber(face[named]), age[named], renumber(rater[named]))
        except NotEnoughData:
            pass  # such as one face a rater: raters then cannot be told from the residual
    return _one_way(renumber(face), age)


def _one_way(face: Ints, age: Floats) -> Components:
    n, mean, squares = moments(face, age)
    face_df, residual_df = len(n) - 1, len(age) - len(n)
    _require(face_df, residual_df, age)
    residual = max(squares.sum() / residual_df, _TINY)
    per_face = (len(age) - n @ n / len(age)) / face_df
    between = n @ (mean - age.mean()) ** 2 / face_df
    return Components(
        method="one-way ANOVA",
        face=float((between - residual) / per_face),
        rater=None,
        residual=float(residual),
        n_ratings=len(age),
        n_faces=len(n),
        n_raters=0,
        face_df=face_df,
        rater_df=0,
        residual_df=residual_df,
        per_face=float(per_face),
        per_rater=0.0,
        harmonic_ratings=float(1 / np.mean(1 / n)),
    )


def _two_way(face: Ints, age: Floats, rater: Ints) -> Components:
    """Henderson's method III, which on a complete table is the usual analysis of variance."""
    table = sparse.csr_array((np.ones(len(age)), (face, rater)))
    n_faces, n_raters = table.shape
    islands, _ = connected_components(sparse.block_array([[None, table], [table.T, None]]))
    face_df, rater_df = n_faces - islands, n_raters - islands
    residual_df = len(age) - n_faces - n_raters + islands
    _require(face_df, residual_df, age)
    if rater_df < 1:
        raise NotEnoughData("No two raters have rated the same face.")

    by_face, _, within_faces = moments(face, age)
    by_rater, _, within_raters = moments(rater, age)
    unexplained = np.sum(residuals(face, rater, age) ** 2)
    residual = max(unexplained / residual_df, _TINY)
    per_face = (len(age) - np.sum(table.power(2) @ (1 / by_rater))) / face_df
    per_rater = (len(age) - np.sum((1 / by_face) @ table.power(2))) / rater_df
    complete = table.nnz == len(age) == n_faces * n_raters
    found = Components(
        method="two-way ANOVA" if complete else "Henderson III",
        face=float(((within_raters.sum() - unexplained) / face_df - residual) / per_face),
        rater=float(((within_faces.sum() - unexplained) / rater_df - residual) / per_rater),
        residual=float(residual),
        n_ratings=len(age),
        n_faces=int(n_faces),
        n_raters=int(n_raters),
        face_df=int(face_df),
        rater_df=int(rater_df),
        residual_df=int(residual_df),
        per_face=float(per_face),
        per_rater=float(per_rater),
        harmonic_ratings=float(1 / np.mean(1 / by_face)),
    )
    small = min(table.shape) <= REML_LEVELS and len(age) <= REML_RATINGS
    if complete or not small or residual <= _TINY:
        return found
    start = np.maximum(np.array([found.face, found.rater]) / residual, 0.05)
    if n_faces >= n_raters:
        of_face, of_rater, residual = _reml(face, rater, age, start)
    else:
        of_rater, of_face, residual = _reml(rater, face, age, start[::-1])
    return replace(found, method="REML", face=of_face, rater=of_rater, residual=residual)


def _reml(many: Ints, few: Ints, age: Floats, start: Floats) -> tuple[float, float, float]:
    """The variances of two crossed factors and the residual, from their ratios to the residual.

    As in lme4 (Bates et al. 2015), the residual variance is profiled out of the deviance. The
    factor with more levels has a diagonal block, which is eliminated.
    """
    y = age - age.mean()
    n_few, rows = count_groups(few), np.arange(len(y))
    one_hot = sparse.csr_array((np.ones(len(y)), (rows, few)))
    design = sparse.hstack([one_hot, np.ones((len(y), 1))], format="csr")
    by_level = sparse.csr_array((np.ones(len(y)), (many, rows))) @ design
    gram, design_y = (design.T @ design).toarray(), design.T @ y
    n, sums = np.bincount(many), group_sum(many, y)

    def fit(log_ratios: Floats) -> tuple[float, float]:
        of_many, of_few = np.exp(log_ratios)
        shrink = 1 / (n + 1 / of_many)
        matrix = gram - (by_level.T @ sparse.diags_array(shrink) @ by_level).toarray()
        matrix[np.diag_indices(n_few)] += 1 / of_few
        root = linalg.cholesky(matrix, lower=True)
        solved = linalg.solve_triangular(root, design_y - by_level.T @ (shrink * sums), lower=True)
        residual = max((y @ y - shrink @ sums**2 - solved @ solved) / (len(y) - 1), _TINY)
        log_det = np.log1p(of_many * n).sum() + n_few * log_ratios[1]
        log_det += 2 * np.log(root.diagonal()).sum()
        return (len(y) - 1) * np.log(residual) + log_det, residual

    best = optimize.minimize(
        lambda log_ratios: fit(log_ratios)[0],
        np.log(start).clip(-12, 12),
        method="L-BFGS-B",
        bounds=[(-12, 12)] * 2,
        options={"eps": 1e-6},
    ).x
    residual = float(fit(best)[1])
    return float(np.exp(best[0]) * residual), float(np.exp(best[1]) * residual), residual


def _require(face_df: int, residual_df: int, age: Floats) -> None:
    if face_df < LEAST_DF or residual_df < LEAST_DF:
        raise NotEnoughData(
            f"Reliability needs at least {LEAST_DF + 1} faces with two or more ratings each."
        )
    if np.ptp(age) == 0:
        raise NotEnoughData("Reliability needs ratings that differ: so far they are all the same.")

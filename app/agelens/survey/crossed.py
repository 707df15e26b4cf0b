"""Least squares for value = face's effect + rater's effect, on tables of any size and sparsity."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from agelens.survey.arrays import Floats, Ints, count_groups, group_sum, moments, ratio


def rater_effects(
    face: Ints, rater: Ints, values: Floats, weight: Floats, penalty: Floats, *, rtol: float = 1e-10
) -> Floats:
    """The b (raters,) that minimises Σ weight (value - a[face] - b[rater])² + Σ penalty b².

    The faces' a are eliminated, and the rest is solved by conjugate gradients, each step of
    which costs one pass over the ratings.
    """
    n_raters = len(penalty)
    table = sparse.coo_array((weight, (face, rater)), shape=(count_groups(face), n_raters))
    by_rater = table.T
    face_weight = group_sum(face, weight)
    diagonal = group_sum(rater, weight, n_raters) + penalty

    def normal_matrix(b: Floats) -> Floats:
        return diagonal * b - by_rater @ ratio(np.atleast_1d(table @ b), face_weight, 0.0)

    face_mean = ratio(group_sum(face, weight * values), face_weight, 0.0)
    target = group_sum(rater, weight * (values - face_mean[face]), n_raters)
    effects, _ = cg(
        LinearOperator((n_raters, n_raters), normal_matrix, dtype=np.float64),
        target,
        rtol=rtol,
        atol=1e-9,  # a target that is all rounding error needs no solving
        maxiter=500,
        M=sparse.diags_array(1 / diagonal),
    )
    return effects


def residuals(face: Ints, rater: Ints, values: Floats) -> Floats:
    """What is left of each value once every face and every rater has its own mean."""
    # The effects are fixed only up to a constant; a vanishing penalty picks one solution.
    penalty = np.full(count_groups(rater), 1e-9)
    levelled = values - rater_effects(face, rater, values, np.ones(len(face)), penalty)[rater]
    return levelled - moments(face, levelled)[1][face]

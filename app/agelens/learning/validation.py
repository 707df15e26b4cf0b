"""Exact leave-one-person-out validation of a ridge fit, with no refitting.

For a fit with hat matrix H = ZZᵀ and residuals r, the residuals of a group g when it is left out
are (I - H_gg)⁻¹ r_g.
"""

from collections.abc import Iterator

import numpy as np

from agelens.learning.arrays import BLOCK_ROWS, Floats, Ints


def group_batches(groups: Ints) -> Iterator[Ints]:
    """Row numbers as (groups, size) arrays: whole groups of one size, about a block at a time."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(group, kind="stable")
    for size in np.unique(sizes):
        rows = order[sizes[group[order]] == size].reshape(-1, size)
        step = max(1, BLOCK_ROWS // size)
        for start in range(0, len(rows), step):
            yield rows[start : start + step]


def left_out(factor: Floats, residuals: Floats) -> Floats:
    """Z as (groups, size, b) and r as (groups, size, outputs) -> left-out residuals, as r."""
    size, width = factor.shape[1:]
    if size <= width:
        return np.linalg.solve(np.eye(size) - factor @ factor.mT, residuals)
    # Woodbury's identity, so that one huge group costs no more than the fit did.
    inner = np.eye(width) - factor.mT @ factor
    return residuals + factor @ np.linalg.solve(inner, factor.mT @ residuals)


def whole_groups(groups: Ints, limit: int, rng: np.random.Generator) -> Ints:
    """Up to `limit` rows, taken a whole group at a time in random order (the last may be cut)."""
    names, group = np.unique(groups, return_inverse=True)
    return np.sort(np.argsort(rng.permutation(len(names))[group], kind="stable")[:limit])

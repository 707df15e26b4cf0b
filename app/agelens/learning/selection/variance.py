"""Greedy choice by expected variance reduction over the pool.

Read as a Gaussian process, the model's expected squared error on the pool is its mean posterior
variance. Adding precision p at face c lowers that by mean_t Cov(t, c)² / (Var(c) + 1/p). This
depends on which faces were rated and how often, but not on the answers, so ratings that are still
in the queue count already.
"""

import numpy as np

from agelens.learning.arrays import Floats, Ints, at_most, blocks
from agelens.learning.kernel import distances_within, gaussian, squared_distances
from agelens.learning.selection.pool import Pick, Pool
from agelens.learning.weights import precision

TARGETS = 1000  # the faces that stand for the pool
CANDIDATES = 1500  # of each kind, new and known
BATCH = 1000  # picks between fresh samples of both
SIGMA = 1.7
PRIOR_VARIANCE = 12.0  # of the warped age, in units of one rater's variance


def most_informative(pool: Pool, count: int, rng: np.random.Generator) -> list[Pick]:
    """New faces only."""
    return _choose(pool, count, rng, repeats=False)


def most_informative_ratings(pool: Pool, count: int, rng: np.random.Generator) -> list[Pick]:
    """One pick for each rating: of a new face, or another of a known one."""
    return _choose(pool, count, rng, repeats=True)


def _choose(pool: Pool, count: int, rng: np.random.Generator, *, repeats: bool) -> list[Pick]:
    picks: list[Pick] = []
    while batch := _batch(pool, min(BATCH, count - len(picks)), rng, repeats):
        picks += batch
        pool = pool.after(batch)
    return picks


def _batch(pool: Pool, count: int, rng: np.random.Generator, repeats: bool) -> list[Pick]:
    room = np.full(len(pool.planned), count) if pool.room is None else pool.room
    candidates = at_most(CANDIDATES, pool.untouched, rng)
    if repeats:
        known = np.flatnonzero((pool.planned > 0) & (room > 0))
        candidates = np.concatenate([candidates, at_most(CANDIDATES, known, rng)])
    if count == 0 or len(candidates) == 0:
        return []
    left = room[candidates].copy() if repeats else np.ones(len(candidates), np.intp)
    ratings = pool.planned[candidates].copy()
    posterior = _Posterior(pool, candidates, count, rng)

    picks = []
    for _ in range(min(count, left.sum())):
        now, then = (precision(n, posterior.unseen) for n in (ratings, ratings + 1))
        gains = posterior.gains(then - now)
        best = int(np.argmax(np.where(left > 0, gains, -np.inf)))
        share = max(gains[best], 0) / posterior.total
        what = "Another rating" if ratings[best] else "A new face"
        reason = f"{what}, expected to cut the model's squared error by {share:.2%}"
        picks.append(Pick(int(candidates[best]), reason))
        posterior.observe(best, then[best] - now[best])
        ratings[best] += 1
        left[best] -= 1
    return picks


class _Posterior:
    """The process on the targets' span, in coordinates where its covariance starts as I."""

    def __init__(self, pool: Pool, candidates: Ints, steps: int, rng: np.random.Generator) -> None:
        from scipy.linalg import cholesky, solve_triangular  # slow to import, and pages need none

        size = len(pool.features)
        targets = at_most(TARGETS, np.arange(size), rng)
        points = pool.embedded(targets)
        prior = PRIOR_VARIANCE * gaussian(distances_within(points), SIGMA)
        root = cholesky(prior + 1e-3 * np.eye(len(prior)), lower=True)

        def embed(rows: Ints) -> tuple[Floats, Floats]:
            """Coordinates, and the variance that the targets' span leaves out."""
            kernel = PRIOR_VARIANCE * gaussian(
                squared_distances(pool.embedded(rows), points), SIGMA
            )
            inside = solve_triangular(root, kernel.T, lower=True).T
            return inside, np.maximum(PRIOR_VARIANCE - np.vecdot(inside, inside), 0)

        information = np.eye(len(root))
        planned = np.flatnonzero(pool.planned)
        for block in blocks(len(planned)):
            inside, unseen = embed(planned[block])
            inside *= np.sqrt(precision(pool.planned[planned[block]], unseen))[:, None]
            information += inside.T @ inside
        whitener = cholesky(information, lower=True)

        importance = np.ones(size) if pool.importance is None else pool.importance
        inside, self.unseen = embed(candidates)
        # Single precision: each pick reads these once or twice, so memory is the bottleneck.
        faces = solve_triangular(whitener, inside.T, lower=True).T
        self._faces = np.ascontiguousarray(faces, np.float32)
        spread = solve_triangular(whitener, root.T * np.sqrt(importance[targets]), lower=True)
        self._metric = (spread @ spread.T).astype(np.float32)
        self._variance = np.vecdot(self._faces, self._faces)
        self._reach = np.vecdot(self._faces @ self._metric, self._faces)  # Σ_t Cov(t, c)²
        # A face that happens to be a target must not win for the sake of its own error alone.
        self._own = np.isin(candidates, targets) * importance[candidates]
        self._own *= 1 - len(targets) / size
        self._removed = np.zeros((steps, len(root)), np.float32)  # the covariance is I - RᵀR
        self._steps = 0
        self.total = float(np.trace(self._metric))

    def gains(self, added: Floats) -> Floats:
        """The fall in `total` from adding this much precision at each candidate."""
        reach = self._reach - self._own * self._variance**2
        return reach * added / (self._variance * added + 1)

    def observe(self, candidate: int, added: float) -> None:
        """A rank-one update."""
        removed = self._removed[: self._steps]

        def covariance(vector: Floats) -> Floats:
            return vector - (removed @ vector) @ removed

        step = covariance(self._faces[candidate])
        step /= np.sqrt(self._variance[candidate] + 1 / added)
        pulled = self._metric @ step
        along, across = self._faces @ step, self._faces @ covariance(pulled)
        self._reach += along * (along * (step @ pulled) - 2 * across)
        self._variance -= along**2
        self.total -= float(step @ pulled)
        self._removed[self._steps] = step
        self._steps += 1

"""Cluster representatives (Ueki, Sugiyama and Ihara, 2010, section 2.1).

PCA, k-means, and the face nearest each centroid. Faces that are already planned act as centroids
that cannot move, so a later round goes to the regions that earlier ones left bare.
"""

import numpy as np

from agelens.learning.arrays import Floats, Ints, at_most, blocks
from agelens.learning.embedding import principal_components
from agelens.learning.kernel import squared_distances
from agelens.learning.selection.pool import Pick, Pool

ROWS_PER_CLUSTER = 30  # more than this barely moves a centroid
ITERATIONS = 20


def representatives(pool: Pool, count: int, rng: np.random.Generator, dims: int = 10) -> list[Pick]:
    count = min(count, len(pool.untouched))
    if count == 0:
        return []
    projected = principal_components(pool.features, dims)
    free = projected[pool.untouched]
    points = free[at_most(max(ROWS_PER_CLUSTER * count, 5000), np.arange(len(free)), rng)]
    fixed = projected[pool.planned > 0]
    to_fixed = _nearest(points, fixed)[1] if len(fixed) else np.full(len(points), np.inf)
    centroids, sizes = _k_means(points, to_fixed, count, rng)

    picks = []
    lengths = np.vecdot(free, free)
    for cluster in np.argsort(-sizes, kind="stable"):
        nearest = np.argmin(lengths - 2 * (free @ centroids[cluster]))
        lengths[nearest] = np.inf  # two centroids never share a face
        members = max(1, round(sizes[cluster] * len(free) / len(points)))
        reason = f"Represents a cluster of about {members:,} similar faces"
        if members == 1:
            reason = "Represents a kind of face found only once"
        picks.append(Pick(int(pool.untouched[nearest]), reason))
    return picks


def _nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """For each point, its nearest centre and the squared distance to it."""
    index, distance = np.empty(len(points), np.intp), np.empty(len(points))
    for rows in blocks(len(points)):
        squared = squared_distances(points[rows], centres)
        index[rows] = squared.argmin(axis=1)
        distance[rows] = squared[np.arange(len(squared)), index[rows]]
    return index, distance


def _k_means(
    points: Floats, to_fixed: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Lloyd's steps from a k-means++ start. A point nearer a fixed centroid stays with it."""
    centroids = np.empty((count, points.shape[1]), points.dtype)
    gaps = to_fixed
    for cluster in range(count):
        odds = gaps if 0 < gaps.sum() < np.inf else np.ones(len(points))
        centroids[cluster] = points[rng.choice(len(points), p=odds / odds.sum())]
        offsets = points - centroids[cluster]
        gaps = np.minimum(gaps, np.einsum("ij,ij->i", offsets, offsets))
    for _ in range(ITERATIONS):
        owner, distance = _nearest(points, centroids)
        won = distance <= to_fixed
        sizes = np.bincount(owner[won], minlength=count)
        sums = np.stack([np.bincount(owner[won], axis, count) for axis in points[won].T], axis=1)
        centroids[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return centroids, sizes

"""A two-dimensional map of the pool, on which faces that look alike lie together."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE

from agelens.learning.arrays import Floats, Ints, at_most, blocks
from agelens.learning.embedding import principal_components
from agelens.learning.kernel import squared_distances

DIMENSIONS = 30
LANDMARKS = 2000
FEWEST_FOR_TSNE = 10
NEIGHBOURS = 8
CLUSTERS = 6


def project(features: Floats, *, landmarks: int = LANDMARKS) -> tuple[Floats, Ints]:
    """(n, d) -> positions (n, 2) in the unit square, and clusters (n,) numbered by size.

    t-SNE (van der Maaten and Hinton, 2008) of the leading principal components lays out a random
    sample of landmarks. Every other face is placed among its nearest landmarks, so that the time
    is linear in n.
    """
    points = principal_components(features, DIMENSIONS)
    points = np.pad(points, ((0, 0), (0, DIMENSIONS - points.shape[1])))
    chosen = at_most(landmarks, np.arange(len(points)), np.random.default_rng(0))
    distinct = len(np.unique(features[chosen], axis=0))
    if distinct < FEWEST_FOR_TSNE:
        positions = points[:, :2]
    else:
        tsne = TSNE(perplexity=min(30, len(chosen) / 4), max_iter=600, random_state=0)
        laid_out = tsne.fit_transform(points[chosen])
        positions = np.concatenate(
            [_place(points[rows], points[chosen], laid_out) for rows in blocks(len(points))]
        )
        positions[chosen] = laid_out

    k_means = KMeans(min(CLUSTERS, distinct), n_init=3, random_state=0).fit(points[chosen])
    cluster = k_means.predict(points)
    rank = np.argsort(np.argsort(-np.bincount(cluster), kind="stable"))
    return _into_unit_square(positions), rank[cluster]


def _place(points: Floats, landmarks: Floats, laid_out: Floats) -> Floats:
    """A weighted mean of the places of each point's nearest landmarks.

    Landmarks that lie far from the nearest one on the map count for little. A plain mean would
    strand a face in the empty space between two islands.
    """
    squared = squared_distances(points, landmarks)
    near = np.argpartition(squared, range(NEIGHBOURS), axis=1)[:, :NEIGHBOURS]
    places = laid_out[near]
    apart = np.linalg.norm(places - places[:, :1], axis=2)
    reach = np.median(apart, axis=1, keepdims=True) + 1e-6
    weight = np.exp(-((apart / reach) ** 2)) / (np.take_along_axis(squared, near, 1) + 1e-9) ** 2
    return np.einsum("nk,nkd->nd", weight / weight.sum(axis=1, keepdims=True), places)


def _into_unit_square(positions: Floats) -> Floats:
    low, high = positions.min(axis=0), positions.max(axis=0)
    return 0.5 + (positions - (low + high) / 2) / np.maximum(high - low, 1e-6)

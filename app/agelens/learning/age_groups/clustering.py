"""Agglomerative clustering of one age group, in memory that does not grow with its square."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from agelens.learning.arrays import Floats, Ints, at_most
from agelens.learning.kernel import squared_distances

MAX_LEAVES = 1500  # their pairwise distances take 9 MB
MIN_CLUSTER = 4  # fewer faces cannot carry a subspace


class WardTree:
    """Ward's hierarchy over (n, k) points, or over a sample that the rest then join."""

    def __init__(self, points: Floats, rng: np.random.Generator) -> None:
        self._points = points
        self._leaves = at_most(MAX_LEAVES, np.arange(len(points)), rng)
        can_split = len(points) >= 2 * MIN_CLUSTER
        self._merges = linkage(points[self._leaves], "ward") if can_split else None

    def cut(self, share: float) -> Ints:
        """Each point's cluster, keeping the splits that explain over `share` of the scatter.

        The number of clusters therefore follows the data, and a share of 1 gives one cluster.
        """
        if self._merges is None or share >= 1:
            return np.zeros(len(self._points), np.intp)
        # A merge at height h adds h²/2 to the scatter, and all merges add up to the whole of it.
        height = np.sqrt(share * np.sum(self._merges[:, 2] ** 2))
        labels = fcluster(self._merges, height, "distance")
        kept = np.flatnonzero(np.bincount(labels) >= MIN_CLUSTER)
        if len(kept) < 2:
            return np.zeros(len(self._points), np.intp)
        leaves = self._points[self._leaves]
        centroids = np.stack([leaves[labels == label].mean(axis=0) for label in kept])
        clusters = squared_distances(self._points, centroids).argmin(axis=1)
        placed = np.isin(labels, kept)
        clusters[self._leaves[placed]] = np.searchsorted(kept, labels[placed])
        return clusters


class GroupTrees:
    """A hierarchy for each group of (n, k) points."""

    def __init__(self, points: Floats, group: Ints, rng: np.random.Generator) -> None:
        self._rows = [np.flatnonzero(group == each) for each in np.unique(group)]
        self._trees = [WardTree(points[rows], rng) for rows in self._rows]

    def cut(self, share: float) -> Ints:
        """Each point's cluster, numbered through all groups in their order."""
        clusters = np.empty(sum(map(len, self._rows)), np.intp)
        first = 0
        for rows, tree in zip(self._rows, self._trees, strict=True):
            clusters[rows] = first + tree.cut(share)
            first = clusters[rows].max() + 1
        return clusters

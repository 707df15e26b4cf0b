"""Each cluster's centroid and subspace, and the score that they give an age group.

S. H. Lee and Y. M. Ro, "Local Age Group Modeling in Unconstrained Face Images for Facial Age
Classification", ICIP 2014.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from agelens.learning.arrays import Floats, Ints


@dataclass(frozen=True)
class Scoring:
    """How distances become a group's score."""

    width: float  # τ: the squared distance at which a similarity has fallen to 1/e
    centroid_weight: float  # w; the subspace has the rest
    best: int  # R


@dataclass(frozen=True)
class LocalModels:
    """c clusters in a space of k dimensions, in the order of their groups."""

    group: Ints  # (c,)
    share: Floats  # (c,) of its group's faces
    centroids: Floats  # (c, k)
    subspaces: Floats  # (c, k, q), with orthonormal columns; zero where a cluster has no extent

    @classmethod
    def fit(cls, points: Floats, group: Ints, cluster: Ints, subspace_size: int) -> Self:
        """From (n, k) points, and each one's group and cluster."""
        _, first, sizes = np.unique(cluster, return_index=True, return_counts=True)
        members = np.split(points[np.argsort(cluster, kind="stable")], np.cumsum(sizes)[:-1])
        centroids = np.stack([each.mean(axis=0) for each in members])
        offsets = (each - centroid for each, centroid in zip(members, centroids, strict=True))
        variances, axes = np.linalg.eigh(np.stack([each.T @ each for each in offsets]))
        axes *= variances[:, None, :] > 1e-9
        # A subspace that filled the space would leave no residual.
        subspaces = axes[:, :, ::-1][:, :, : min(subspace_size, points.shape[1] - 1)]
        return cls(group[first], sizes / np.bincount(group)[group[first]], centroids, subspaces)

    def distances(self, points: Floats) -> tuple[Floats, Floats]:
        """(n, c) each: d² = |x - m|² to centroids, and r² = d² - |Uᵀ(x - m)|² to subspaces."""
        offsets = points - self.centroids[:, None, :]
        along = offsets @ self.subspaces
        to_centroid = np.vecdot(offsets, offsets)
        return to_centroid.T, np.maximum(to_centroid - np.vecdot(along, along), 0).T

    def log_scores(self, log_similarity: Floats, best: int) -> Floats:
        """(n, c) -> (n, groups): the log of the mean similarity of each group's `best` clusters.

        A cluster counts by its share of the group, and one that a group lacks counts as zero, so
        that no group gains or loses by the number of pieces that it was cut into.
        """
        weighted = log_similarity + np.log(self.share)
        scores = []
        for own in np.split(weighted, np.flatnonzero(np.diff(self.group)) + 1, axis=1):
            top = np.sort(own, axis=1)[:, -best:]
            scores.append(top[:, -1] + np.log(np.exp(top - top[:, -1:]).sum(axis=1) / best))
        return np.column_stack(scores)


def log_similarities(to_centroid: Floats, to_subspace: Floats, scoring: Scoring) -> Floats:
    """log(w exp(-d²/τ) + (1 - w) exp(-r²/τ)), in logs as far faces would underflow to a tie."""
    weight, width = scoring.centroid_weight, scoring.width
    if weight == 1:
        return -to_centroid / width
    centroid_part = weight * np.exp((to_subspace - to_centroid) / width)
    return np.log(centroid_part + (1 - weight)) - to_subspace / width

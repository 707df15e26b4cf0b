import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from agelens.learning.age_groups.clustering import MIN_CLUSTER, GroupTrees, WardTree


def modes(count, n):
    mode = np.arange(n) % count
    return 12 * np.eye(8)[mode] + np.random.default_rng(0).normal(size=(n, 8)), mode


@pytest.mark.parametrize("count", [2, 3, 6])
def test_the_number_of_clusters_follows_the_data(count):
    points, mode = modes(count, 240)
    assert adjusted_rand_score(mode, WardTree(points, np.random.default_rng(0)).cut(0.08)) == 1


def test_it_matches_scikit_learns_ward():
    points = np.random.default_rng(1).normal(size=(200, 3))
    scatter = ((points - points.mean(axis=0)) ** 2).sum()
    oracle = AgglomerativeClustering(None, distance_threshold=np.sqrt(2 * 0.03 * scatter))
    clusters = WardTree(points, np.random.default_rng(0)).cut(0.03)
    assert clusters.max() > 2
    assert adjusted_rand_score(oracle.fit_predict(points), clusters) == 1


def test_memory_stays_bounded_for_a_group_of_135000():
    points, mode = modes(4, 135_000)
    tracemalloc.start()
    clusters = WardTree(points, np.random.default_rng(0)).cut(0.08)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # all pairs would take 73 GB
    assert adjusted_rand_score(mode, clusters) == 1


@given(st.integers(0, 1000), st.integers(1, 80), st.floats(0.001, 1))
def test_clusters_stay_inside_groups_and_are_never_tiny(seed, n, share):
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n)
    clusters = GroupTrees(rng.standard_cauchy((n, 2)).round(), group, rng).cut(share)
    for cluster in range(clusters.max() + 1):
        (own,) = set(group[clusters == cluster])
        assert np.sum(clusters == cluster) >= min(MIN_CLUSTER, np.sum(group == own))

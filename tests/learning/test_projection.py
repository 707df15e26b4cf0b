import numpy as np
import pytest

from agelens.learning.kernel import squared_distances
from agelens.learning.projection import project


def test_faces_placed_among_landmarks_land_beside_their_own_kind():
    rng = np.random.default_rng(0)
    kind = np.repeat(np.arange(6), [200, 150, 100, 80, 60, 40])
    features = (rng.normal(0, 1, (6, 40))[kind] + rng.normal(0, 0.3, (630, 40))).astype(np.float32)
    positions, cluster = project(features, landmarks=90)
    centres = np.stack([np.median(positions[kind == each], axis=0) for each in range(6)])
    assert np.array_equal(squared_distances(positions, centres).argmin(axis=1), kind)
    assert np.array_equal(cluster, kind)


@pytest.mark.parametrize(("distinct", "copies"), [(1, 5), (3, 1), (2, 20), (10, 1), (11, 3)])
def test_few_or_equal_faces_still_get_a_place(distinct, copies):
    features = np.random.default_rng(0).random((distinct, 8), np.float32).repeat(copies, axis=0)
    positions, cluster = project(features)
    assert positions.shape == (len(cluster), 2)
    assert np.all(np.abs(positions - 0.5) <= 0.500001)

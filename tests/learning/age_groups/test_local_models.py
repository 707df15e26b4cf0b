import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from agelens.learning.age_groups.local_models import LocalModels, Scoring, log_similarities


def test_worked_example_of_both_distances():
    # A cluster along the x axis about (2, 1), and a face at (5, 5): 3 along it and 4 off it.
    points = np.array([[0.0, 1], [1, 1], [3, 1], [4, 1]])
    zeros = np.zeros(4, int)
    to_centroid, to_subspace = LocalModels.fit(points, zeros, zeros, 1).distances(
        np.array([[5.0, 5]])
    )
    assert to_centroid.item() == pytest.approx(25)
    assert to_subspace.item() == pytest.approx(16)

    similarity = np.exp(log_similarities(to_centroid, to_subspace, Scoring(10, 0.6, 1)))
    assert similarity.item() == pytest.approx(0.6 * np.exp(-2.5) + 0.4 * np.exp(-1.6))


def test_worked_example_of_the_mean_of_the_best():
    models = LocalModels(
        group=np.array([0, 0, 0, 1]),
        share=np.array([0.5, 0.25, 0.25, 1]),
        centroids=np.zeros((4, 2)),
        subspaces=np.zeros((4, 2, 1)),
    )
    scores = np.exp(models.log_scores(np.log([[0.2, 0.8, 0.1, 0.25]]), best=2))
    assert scores[0] == pytest.approx([(0.25 * 0.8 + 0.5 * 0.2) / 2, 0.25 / 2])


@given(st.integers(0, 1000), st.integers(1, 3))
def test_the_residual_is_pcas_reconstruction_error(seed, size):
    rng = np.random.default_rng(seed)
    points, faces = rng.normal(size=(30, 5)), rng.normal(size=(4, 5))
    cluster = np.arange(30) % 2
    _, residuals = LocalModels.fit(points, cluster, cluster, size).distances(faces)
    pca = PCA(size).fit(points[1::2])
    expected = ((faces - pca.inverse_transform(pca.transform(faces))) ** 2).sum(axis=1)
    assert residuals[:, 1] == pytest.approx(expected)


def test_a_cluster_of_copies_has_no_subspace():
    zeros = np.zeros(5, int)
    models = LocalModels.fit(np.ones((5, 3)), zeros, zeros, 2)
    assert np.ravel(models.distances(np.array([[2.0, 3, 4]]))) == pytest.approx([14, 14])


def test_a_far_face_still_has_a_nearest_cluster():
    squared = np.array([[1e6, 2e6]])
    near, far = log_similarities(squared, squared / 2, Scoring(2, 0.6, 1))[0]
    assert near > far > -np.inf

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from agelens.learning.age_groups.discriminant import FoldRidge, KernelBasis, fisher_axes


def test_fishers_axes_match_scikit_learns():
    rng = np.random.default_rng(0)
    classes = np.arange(300) % 4
    points = (rng.normal(size=(4, 6))[classes] + rng.normal(size=(300, 6))) * np.arange(3, 9)
    ours = points @ fisher_axes(points, classes, 10)
    theirs = LinearDiscriminantAnalysis().fit_transform(points, classes)
    assert abs(ours - ours.mean(axis=0)) == pytest.approx(abs(theirs), abs=0.05)


def test_outputs_come_from_a_ridge_without_both_folds():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(60, 9)).astype(np.float32), rng.normal(size=(60, 2))
    fold = np.arange(60) % 5
    ridge = FoldRidge(rows, targets, fold)
    seen = ~np.isin(fold, [1, 3])
    oracle = Ridge(0.3, fit_intercept=False)
    oracle.fit(rows[seen], (targets - targets.mean(axis=0))[seen])
    expected = oracle.predict(rows[fold == 1])
    assert ridge.outputs(0.3, unseen=3)[fold == 1] == pytest.approx(expected, abs=1e-4)


def test_weights_on_the_kernel_give_what_weights_on_the_rows_gave():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 20)).astype(np.float32)
    basis, weights = KernelBasis(features, rng), rng.normal(size=(40, 3))
    kernel = basis.landmarks.kernel(features) - basis.mean
    assert kernel @ basis.on_kernel(weights) == pytest.approx(basis.rows @ weights, abs=1e-4)


@pytest.mark.parametrize("rank", [1, 3])
def test_many_nearly_alike_faces_leave_the_kernel_usable(rank):
    rng = np.random.default_rng(0)
    features = (rng.normal(size=(1500, rank)) @ rng.normal(size=(rank, 4))).astype(np.float32)
    basis = KernelBasis(features, rng)
    kernel = basis.landmarks.kernel(features)
    centred = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    assert abs(basis.rows[:100] @ basis.rows.T - centred[:100]).max() < 0.01

import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import parametrize_with_checks

from agelens.learning.regressor import ManifoldRegressor
from tests.support.shared import shared_path


def _problem(size=60, dims=6, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(size, dims)) / np.sqrt(dims)
    return x, 35 + 20 * np.sin(2 * x[:, 0]) + rng.normal(size=size), rng.uniform(2, 7, size)


@pytest.mark.parametrize(
    ("sigma", "lam", "mu"), [(2.0, 1e-6, 1.0), (0.7, 1e-4, 0.0), (1.0, 1e-5, 100.0)]
)
def test_the_paper_preset_agrees_with_the_reference(sigma, lam, mu):
    reference = runpy.run_path(str(shared_path("reference/ueki2010.py")))
    x, y, sd = _problem(size=400, dims=100)
    basis, new = x[:300], x[300:]
    alpha = reference["fit"](basis, y[:50], sd[:50], sigma=sigma, lam=lam, mu=mu)

    model = ManifoldRegressor.paper().set_params(sigma=sigma, lam=lam, mu=mu)
    model.fit(basis[:50], y[:50], sd[:50] ** -2, unlabelled=basis[50:])

    expected = reference["kernel"](new, basis, sigma) @ alpha
    np.testing.assert_allclose(model.predict(new), expected, rtol=1e-6)
    assert np.linalg.norm(model.dual_coef_ - alpha) < 1e-6 * np.linalg.norm(alpha)


def test_without_the_manifold_term_it_is_kernel_ridge():
    x, y, sd = _problem()
    ours = ManifoldRegressor(sigma=0.8, lam=1e-3, mu=0, centre=False).fit(x[:40], y[:40], sd[:40])
    theirs = KernelRidge(kernel="rbf", gamma=0.5 / 0.8**2, alpha=40 * 1e-3)
    theirs.fit(x[:40], y[:40], sd[:40])
    np.testing.assert_allclose(ours.predict(x[40:]), theirs.predict(x[40:]), rtol=1e-4)


@given(
    groups=st.lists(st.integers(0, 4), min_size=20, max_size=20).filter(lambda g: len(set(g)) > 1),
    max_labelled=st.sampled_from([3, 20]),
)
def test_out_of_fold_predictions_equal_a_refit_without_the_group(groups, max_labelled):
    x, y, sd = _problem(size=30)
    x, others, y, weights, groups = x[:20], x[20:], y[:20], sd[:20] ** -2, np.array(groups)
    model = ManifoldRegressor(
        sigma=1.0, lam=1e-3, mu=0.1, centre=False, max_labelled=max_labelled, max_unlabelled=2
    )
    model.fit(x, y, weights, unlabelled=others, groups=groups)
    held = groups == groups[0]
    refit = clone(model).fit(x, y, weights * ~held, unlabelled=others)
    np.testing.assert_allclose(model.out_of_fold_[held], refit.predict(x[held]), atol=1e-6)


def test_tuning_finds_a_fit_near_the_noise_floor():
    x, y, _ = _problem(size=500, dims=3)
    model = ManifoldRegressor().fit(x[:300], y[:300])
    assert np.std(model.predict(x[300:]) - y[300:]) < 1.3


def test_tuning_is_not_fooled_by_two_photos_of_one_person():
    rng = np.random.default_rng(0)
    x, noise = np.repeat(rng.normal(size=(60, 20)), 2, axis=0), np.repeat(rng.normal(size=60), 2)
    fooled = ManifoldRegressor().fit(x, noise)
    honest = ManifoldRegressor().fit(x, noise, groups=np.arange(120) // 2)
    assert np.std(fooled.out_of_fold_ - noise) < 0.1
    assert np.std(honest.out_of_fold_ - noise) > 0.8
    assert honest.lam_ > 100 * fooled.lam_


def test_validation_turns_the_manifold_term_on_where_unlabelled_rows_show_the_way():
    rng = np.random.default_rng(0)
    turn = rng.uniform(1, 4, 500)
    spiral = turn[:, None] * np.column_stack([np.cos(np.pi * turn), np.sin(np.pi * turn)])
    tuned, plain = (
        ManifoldRegressor(sigma=0.7, mu=mu).fit(spiral[:20], turn[:20], unlabelled=spiral[20:])
        for mu in (None, 0.0)
    )
    assert tuned.mu_ > 0
    assert tuned.score(spiral[20:], turn[20:]) > plain.score(spiral[20:], turn[20:])


@pytest.mark.parametrize("wrong", [{"sigma": 0}, {"lam": 0}, {"mu": -1}])
def test_a_senseless_parameter_is_refused(wrong):
    with pytest.raises(ValueError, match="must be positive"):
        ManifoldRegressor(**wrong).fit(*_problem())


@parametrize_with_checks(
    [ManifoldRegressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "leave-one-out sees repeated rows"
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)

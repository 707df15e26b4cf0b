import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agelens.survey.arrays import moments
from agelens.survey.crossed import residuals
from agelens.survey.curve import paper_sd
from agelens.survey.rater_model import fit_raters
from benchmarks.survey import emotion_errors
from tests.support.crowds import deal
from tests.support.shared import shared_path

tables = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.integers(0, 110)), min_size=1)


def test_planted_biases_and_noise_are_recovered():
    rng = np.random.default_rng(0)
    looks, bias, factor = rng.uniform(10, 70, 400), rng.normal(0, 3, 20), np.ones(20)
    factor[:3] = 3
    face, rater = deal(rng, 400, per_face=8, per_rater=160)
    age = rng.normal(looks[face] + bias[rater], factor[rater] * paper_sd(looks[face]))

    model = fit_raters(face, age, rater, paper_sd)

    assert model.bias[3:] == pytest.approx((bias - bias.mean())[3:], abs=1.2)
    assert model.noise == pytest.approx(factor, rel=0.25)
    assert np.std(model.age - looks) < 0.75 * np.std(moments(face, age)[1] - looks)


def test_unknown_raters_leave_the_plain_mean():
    model = fit_raters(np.array([0, 0, 2]), np.array([20.0, 30, 50]), np.full(3, -1), paper_sd)
    np.testing.assert_allclose(model.age, [25, np.nan, 50])


def test_raters_who_share_no_face_are_taken_at_their_word():
    age = np.array([5.0, 8, 60, 70])
    model = fit_raters(np.arange(4), age, np.array([0, 0, 1, 1]), paper_sd)
    assert model.age == pytest.approx(age)
    assert model.worth == pytest.approx(1)


def test_one_rating_that_hits_the_mean_earns_no_extra_weight():
    face, rater = np.append(np.arange(60) // 3, 0), np.append(np.arange(60) % 3, 3)
    age = np.random.default_rng(1).normal(40, 6, 61)
    age[-1] = age[:3].mean()
    model = fit_raters(face, age, rater)
    assert model.noise[3] == pytest.approx(model.typical_noise)


def test_real_workers_are_about_as_good_as_their_plain_mean():
    plain, modelled = emotion_errors(shared_path("data/n-emotion"))
    assert plain == pytest.approx(12.02, abs=0.005)
    assert modelled <= 1.02 * plain


@given(tables)
def test_residuals_equal_those_of_dense_least_squares(rows):
    face, rater, age = np.array(rows).T
    design = np.hstack([np.eye(6)[face], np.eye(4)[rater]])
    expected = age - design @ np.linalg.lstsq(design, age)[0]
    assert residuals(face, rater, age.astype(float)) == pytest.approx(expected, abs=1e-5)

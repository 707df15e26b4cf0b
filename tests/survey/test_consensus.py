import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from agelens.survey.consensus import aggregate, margin_of_mean
from agelens.survey.curve import FACE_DF, fit_curve
from agelens.survey.stopping import expected_ratings, ratings_needed
from benchmarks.survey import adaptive_stopping
from tests.support.crowds import read_columns, read_ratings
from tests.support.shared import shared_path

PAPER = fit_curve(np.zeros(0, dtype=int), np.zeros(0), resamples=0)
ages = st.lists(st.integers(0, 110), min_size=1, max_size=60)


def one_face(ratings):
    return aggregate(np.zeros(len(ratings), dtype=int), np.array(ratings, dtype=float), PAPER)


def test_appa_reals_votes_give_its_authors_table():
    votes = shared_path("data/appa-real/gt_valid.csv")
    names, face, age = read_ratings(votes, "file_name", "apparent_age")
    columns = ("file_name", "num_ratings", "apparent_age_avg", "apparent_age_std")
    their_names, *theirs = read_columns(shared_path("data/appa-real/gt_avg_valid.csv"), *columns)

    found = aggregate(face, age, fit_curve(face, age, resamples=0))

    assert names.tolist() == their_names.tolist()
    np.testing.assert_allclose([found.n, found.mean, found.sd], np.array(theirs, float), atol=1e-9)


def test_an_unrated_face_has_no_figures_and_one_rating_has_no_sd():
    found = aggregate(np.array([1]), np.array([40.0]), PAPER, n_faces=3)
    assert found.n.tolist() == [0, 1, 0]
    assert np.isnan([found.mean[0], found.ci_low[0], found.ci_high[2], found.sd[1]]).all()
    assert found.ci_high[1] - found.ci_low[1] > 20


def test_the_margin_uses_students_t():
    n = np.arange(1, 200)
    exact = stats.t.ppf(0.975, FACE_DF + n - 1) / np.sqrt(n)
    assert margin_of_mean(np.ones(199), n) == pytest.approx(exact, rel=1e-4)


@given(ages)
def test_the_interval_holds_the_mean_and_only_possible_ages(ratings):
    found = one_face(ratings)
    assert 0 <= found.ci_low[0] <= found.mean[0] <= found.ci_high[0] <= 110
    assert found.mean[0] == pytest.approx(np.mean(ratings))


@given(st.lists(st.integers(30, 50), min_size=2, max_size=60), st.floats(1, 20))
def test_a_face_is_done_exactly_when_its_interval_is_narrow_enough(ratings, width):
    found = one_face(ratings)
    needed = ratings_needed(ratings, PAPER, width=width, minimum=2)
    assert needed >= len(ratings)
    assert (needed == len(ratings)) == (found.ci_high[0] - found.ci_low[0] <= width)


def test_a_lucky_agreement_does_not_stop_a_face():
    assert ratings_needed([40] * 5, PAPER, width=4, minimum=5) > 25


def test_the_minimum_comes_first():
    assert ratings_needed([], PAPER, width=20, minimum=5) == 5
    assert ratings_needed([3, 3], PAPER, width=20, minimum=5) == 5
    assert expected_ratings(PAPER, width=50, minimum=5) == 5


@pytest.mark.parametrize(("width", "most"), [(4, 31), (6, 15)])
def test_stopping_on_appa_real_covers_and_takes_what_was_forecast(width, most):
    _, face, age = read_ratings(shared_path("data/appa-real/ratings.csv"))
    coverage, taken, forecast = adaptive_stopping(face, age, width, copies=5)
    assert coverage >= 0.94
    assert taken <= most
    assert forecast == pytest.approx(taken, rel=0.05)

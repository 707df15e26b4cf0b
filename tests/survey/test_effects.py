import numpy as np
import pytest
from scipy import stats

from agelens.errors import NotEnoughData
from agelens.survey.age_gap import age_gap
from agelens.survey.context import own_age_bias, previous_face_pull
from agelens.survey.paired import paired_difference
from benchmarks.survey import paired_runs
from tests.support.crowds import deal


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_with_unknown_raters_it_is_the_paired_t_test(rng):
    age = rng.normal(40, 5, (12, 2, 4))
    person, second, _ = np.indices(age.shape).reshape(3, -1)
    expected = stats.ttest_rel(age[:, 1].mean(axis=1), age[:, 0].mean(axis=1))

    found = paired_difference(person, second == 1, age.ravel(), np.full(96, -1)).difference

    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())
    assert (found.p, found.df) == pytest.approx((expected.pvalue, 11))


@pytest.mark.parametrize(
    ("effect", "options"), [(3, {}), (0, {"careless": 0.1}), (3, {"rater_effect_sd": 2})]
)
def test_a_planted_effect_is_recovered_and_covered(rng, effect, options):
    found = paired_runs(rng, rng.uniform(20, 45, 50), effect, runs=100, **options)
    assert np.mean([each.value for each in found]) == pytest.approx(effect, abs=0.25)
    assert np.mean([each.low < effect < each.high for each in found]) >= 0.9
    spread = np.std([each.value for each in found])
    assert np.mean([each.se for each in found]) == pytest.approx(spread, rel=0.25)


def test_raters_who_saw_only_one_condition_widen_the_interval(rng):
    person, rater = np.indices((60, 10)).reshape(2, -1)
    age = rng.normal(40 + rng.normal(0, 4, 10)[rater], 3)
    balanced = paired_difference(person, (person + rater) % 2 == 1, age, rater).difference
    confounded = paired_difference(person, rater < 5, age, rater).difference
    assert confounded.se > 4 * balanced.se
    assert confounded.low < 0 < confounded.high


def test_persons_rated_in_one_condition_are_left_out():
    person, second = np.array([0, 0, 1, 2, 2, 5, 5]), np.array([0, 1, 1, 0, 1, 0, 1]) == 1
    age, rater = np.array([30.0, 31, 99, 40, 42, 50, 53]), np.full(7, -1)
    found = paired_difference(person, second, age, rater)
    assert (found.persons.tolist(), found.difference.value) == ([0, 2, 5], pytest.approx(2))
    with pytest.raises(NotEnoughData, match="there are 2"):
        paired_difference(person[:5], second[:5], age[:5], rater[:5])


def test_the_gap_is_positive_for_looking_older_and_shrinks_to_middle_age(rng):
    real = rng.uniform(20, 70, 80)
    face, rater = deal(rng, 80, per_face=5, per_rater=40)
    age = rng.normal(2 + real.mean() + 0.8 * (real[face] - real.mean()), 4)
    found = age_gap(face, age, rater, real, np.arange(80))
    assert found.mean.low < 2 < found.mean.high
    assert found.slope.low < -0.2 < found.slope.high < 0
    gaps = np.bincount(face, age) / 5 - real
    assert [found.slope.value, found.intercept] == pytest.approx(np.polyfit(real, gaps, 1))


def test_a_cohort_of_one_age_has_a_gap_but_no_slope(rng):
    face = np.arange(10)
    found = age_gap(face, rng.normal(45, 3, 10), np.full(10, -1), np.full(10, 45.0), face)
    assert found.slope is None
    assert found.intercept == found.mean.value


@pytest.mark.parametrize("planted", [0, 0.1])
def test_own_age_bias_is_found_only_where_planted(rng, planted):
    real, own = rng.uniform(18, 70, 200), rng.uniform(18, 70, 40)
    face, rater = deal(rng, 200, per_face=10, per_rater=50)
    age = rng.normal(real[face], 4 + planted * np.abs(own[rater] - real[face]))
    found = own_age_bias(face, age, rater, own, real).per_decade
    assert found.low < 10 * planted * np.sqrt(2 / np.pi) < found.high < found.low + 0.6


@pytest.mark.parametrize("planted", [0, 0.08])
def test_the_previous_faces_pull_is_not_confused_with_a_raters_drift(rng, planted):
    looks = rng.uniform(18, 70, 400)
    face, rater = deal(rng, 400, per_face=4, per_rater=100)
    previous = np.where(rater == np.roll(rater, 1), np.roll(face, 1), -1)
    drift = 8 * np.sin(np.arange(len(face)) / 8)
    age = rng.normal(looks[face] + drift + planted * (looks[previous] - 44), 3)
    found = previous_face_pull(face, age, rater, previous).per_decade
    assert found.low < 10 * planted < found.high < found.low + 0.7


def test_one_fixed_order_cannot_show_a_pull(rng):
    rater, face = np.indices((10, 30)).reshape(2, -1)
    age = rng.normal(rng.uniform(18, 70, 30)[face], 3)
    with pytest.raises(NotEnoughData, match="different orders"):
        previous_face_pull(face, age, rater, face - 1)

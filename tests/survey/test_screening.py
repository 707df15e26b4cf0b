import numpy as np
import pytest

from agelens.survey.screening import screen
from agelens.survey.slips import find_slips
from benchmarks.survey import careless_crowd
from tests.support.crowds import CONSTANT, HONEST, RANDOM, deal, guess, read_ratings, spoil
from tests.support.shared import shared_path


def honest(rng, looks, per_face, per_rater, **options):
    face, rater = deal(rng, len(looks), per_face, per_rater)
    return face, guess(rng, looks[face], rater, **options), rater


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_omi_with_a_fifth_careless_is_nearly_as_good_as_with_perfect_exclusion(rng):
    _, face, age = read_ratings(shared_path("data/omi/ratings.csv"))
    found = careless_crowd(rng, face, age)
    assert found["careless flagged"] >= 0.9
    assert found["honest flagged"] <= 0.02
    assert found["perceived_age"] <= 1.1 * found["perfect exclusion"]
    assert found["adjusted_age"] <= 1.1 * found["perfect exclusion"]


@pytest.mark.parametrize("ages", [(2, 70), (20, 35)])
def test_each_kind_gets_its_own_flag(rng, ages):
    crowd = spoil(rng, *honest(rng, rng.uniform(*ages, 200), 6, 40, bias_sd=2))
    found = screen(*crowd.arrays)
    assert (found.random == (crowd.kind == RANDOM)).all()
    assert (found.constant == (crowd.kind == CONSTANT)).all()


def test_with_one_rating_a_face_predictions_expose_random_raters(rng):
    looks = rng.uniform(2, 70, 600)
    crowd = spoil(rng, *honest(rng, looks, 1, 30))
    assert not screen(*crowd.arrays).random.any()
    found = screen(*crowd.arrays, predicted=rng.normal(looks, 5))
    assert (found.careless == (crowd.kind != HONEST)).all()


def test_a_useless_model_condemns_no_one(rng):
    ratings = honest(rng, rng.uniform(2, 70, 600), 1, 30)
    assert not screen(*ratings, predicted=rng.uniform(2, 70, 600)).random.any()


def test_faces_of_one_age_condemn_no_one(rng):
    assert not screen(*honest(rng, np.full(100, 35.0), 4, 100, bias_sd=3)).random.any()


def test_agreeing_that_newborns_are_zero_is_not_constant_answering(rng):
    face, rater = deal(rng, 30, per_face=3, per_rater=30)
    assert not screen(face, np.zeros(90), rater).constant.any()


def test_of_two_raters_who_disagree_neither_is_blamed(rng):
    face, age, rater = honest(rng, rng.uniform(2, 70, 300), 2, 300)
    age[rater == 1] = rng.integers(1, 71, 300)
    assert not screen(face, age, rater).random.any()


def test_a_biased_a_noisy_and_a_clumsy_rater_are_measured_but_not_flagged(rng):
    looks = rng.uniform(25, 70, 60)
    face, age, rater = honest(rng, looks, 12, 60)
    age[rater == 0] += 15
    age[rater == 1] = rng.normal(looks[face[rater == 1]], 13).clip(0).round()
    age[np.flatnonzero(rater == 2)[:6]] //= 10
    found = screen(face, age, rater)
    assert not found.random.any()
    assert found.bias[0] == pytest.approx(14, abs=2)
    assert found.noise[1] == pytest.approx(2.1, abs=0.5)
    assert np.median(found.noise) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("n", "flagged", "careless"), [(9, 0, 0), (19, 1, 0), (20, 1, 1)])
def test_exclusion_waits_for_twenty_ratings(n, flagged, careless):
    found = screen(np.arange(n), np.full(n, 30.0), np.zeros(n, dtype=int))
    assert (found.constant.sum(), found.careless.sum()) == (flagged, careless)


@pytest.mark.parametrize(
    ("looks", "typed", "meant"),
    [(33, 3, 33), (5, 55, 5), (27, 72, 27), (10, 101, 10), (20, 88, None)],
)
def test_slips_name_the_age_that_was_meant(rng, looks, typed, meant):
    face, age, rater = honest(rng, rng.uniform(2, 70, 40), 8, 40)
    rows = np.flatnonzero(face == 0)
    age[rows] = looks
    age[rows[0]] = typed
    found = dict(zip(*find_slips(age, screen(face, age, rater).reference), strict=True))
    assert found.get(rows[0]) == meant
    assert len(found) <= 2

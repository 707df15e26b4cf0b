import numpy as np
import pytest

from agelens.survey.curve import AGES, fit_curve, paper_sd
from tests.support.crowds import read_ratings
from tests.support.shared import shared_path


def crowd(rng, looks, per_face, sd):
    face = np.repeat(np.arange(len(looks)), per_face)
    return face, rng.normal(looks[face], sd(looks[face]))


def test_the_papers_curve_is_as_it_describes():
    assert paper_sd([3, 12, 35, 70]) == pytest.approx([2, 2.2, 6.2, 5], abs=0.2)


@pytest.mark.parametrize("n", [0, 50])
def test_without_two_ratings_of_a_face_it_is_the_papers_with_a_wide_band(n):
    curve = fit_curve(np.arange(n), np.linspace(1, 70, n))
    assert curve.sd == pytest.approx(paper_sd(AGES))
    assert (curve.high > 3 * curve.low).all()
    assert curve.n_ratings.sum() == 0


def test_pairs_of_ratings_do_not_read_low():
    # The mean of these SDs would be 0.8 of the truth.
    rng = np.random.default_rng(0)
    curve = fit_curve(*crowd(rng, rng.uniform(20, 70, 6000), 2, lambda age: 0 * age + 4))
    assert curve([30, 45, 60]) == pytest.approx(4, rel=0.05)


def test_enough_data_overrules_the_papers_shape_and_narrows_the_band():
    rng = np.random.default_rng(1)
    curve = fit_curve(*crowd(rng, rng.uniform(10, 70, 1500), 10, lambda age: 6 - age / 20))
    assert curve([15, 40, 65]) == pytest.approx([5.25, 4, 2.75], rel=0.08)
    width = curve.high / curve.low
    assert width[40] < 1.1 < 1.5 < width[105]
    assert curve.n_ratings.sum() == 15_000


def test_the_band_covers_the_true_curve():
    rng = np.random.default_rng(2)
    covered = []
    for _ in range(30):
        ratings = crowd(rng, rng.uniform(5, 70, 100), 6, lambda age: 1.2 * paper_sd(age))
        curve, truth = fit_curve(*ratings), 1.2 * paper_sd(AGES)
        covered.append(((curve.low < truth) & (truth < curve.high))[10:65].mean())
    assert np.mean(covered) > 0.9


def test_faces_can_be_placed_by_another_age():
    face, age = np.array([0, 0, 1, 1, 1]), np.array([20.0, 24, 30, 31, 38])
    curve = fit_curve(face, age, against=np.array([np.nan, 50, 60]))
    assert np.flatnonzero(curve.n_ratings).tolist() == [50]
    assert curve.n_ratings[50] == 3


@pytest.mark.parametrize("pair", [(30, 30), (0, 110)])
def test_extreme_agreement_and_disagreement_give_a_usable_curve(pair):
    curve = fit_curve(np.arange(400) // 2, np.tile(pair, 200).astype(float))
    assert curve(np.mean(pair)) == pytest.approx(max(np.std(pair, ddof=1), 0.29), rel=0.1)
    assert (curve.low > 0.28).all()


def test_omi_children_are_agreed_on_and_adults_are_not():
    curve = fit_curve(*read_ratings(shared_path("data/omi/ratings.csv"))[1:])
    assert ((curve.sd[2:6] > 2.3) & (curve.sd[2:6] < 3.6)).all()
    assert ((curve.sd[35:66] > 6.0) & (curve.sd[35:66] < 7.3)).all()

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agelens.errors import InvalidInput, NotEnoughData
from agelens.learning.metrics import epsilon_error, wmse
from agelens.services.simulation.jobs import DESIGNS, plan_of
from agelens.services.simulation.replay import Collection, collect
from agelens.services.simulation.study import folds_by_person, simulate
from tests.support.replayable import add_replayable_study
from tests.support.vectors import faces


@given(
    counts=st.lists(st.integers(1, 40), min_size=1, max_size=20),
    design=st.sampled_from([design for design in DESIGNS if design != "all"]),
    budget=st.integers(1, 120),
)
def test_a_replay_draws_real_ratings_once_each_within_its_budget(counts, design, budget):
    face = np.repeat(np.arange(len(counts)), counts)
    number = np.arange(len(face))
    source = Collection(faces(len(counts)).features, np.arange(len(counts)), face, number, number)
    bought = collect(source, design, budget, seed=0)
    assert len(set(bought.age)) == len(bought.age) <= budget
    assert np.array_equal(face[bought.age], bought.face)
    assert design != "learn" or len(bought.age) == min(budget, len(face))


@given(st.lists(st.integers(0, 30), min_size=1))
def test_folds_never_split_a_person(people):
    fold = folds_by_person(np.array(people))
    assert max(Counter(person for person, _ in set(zip(people, fold, strict=True))).values()) == 1


def test_the_scores_of_a_worked_example():
    truth, predicted = np.array([10.0, 40.0]), np.array([12.0, 37.0])
    assert wmse(truth, predicted, np.array([2.0, 6.0])) == pytest.approx((1 + 0.25) / 2)
    expected = 1 - (np.exp(-8) + np.exp(-0.5)) / 2  # the first SD is floored at 0.5
    assert epsilon_error(truth, predicted, np.array([0.0, 3.0])) == pytest.approx(expected)


@pytest.mark.both_databases
def test_designs_are_compared_and_one_too_small_is_named(db):
    plan = plan_of(designs=["learn", "paper", "all"], budgets=[200, 20], seeds=1)
    comparison = simulate(db, add_replayable_study(db), plan)
    small, large, everything = comparison.outcomes
    assert [outcome.ratings for outcome in comparison.outcomes] == [20, 200, 480]
    assert small.wmse > max(large.wmse, everything.wmse)
    assert comparison.skipped[1].startswith("Left out paper with 200 ratings")


def test_a_thinly_rated_study_cannot_be_replayed(db):
    with pytest.raises(NotEnoughData, match="needs a fully rated study"):
        simulate(db, add_replayable_study(db, ratings=4), plan_of())


@pytest.mark.parametrize("wrong", [{"designs": ["best"]}, {"budgets": [0]}, {"seeds": 0}])
def test_a_senseless_plan_is_refused(wrong):
    with pytest.raises(InvalidInput, match=next(iter(wrong)).capitalize()):
        plan_of(**wrong)

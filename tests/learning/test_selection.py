from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agelens.errors import InvalidInput
from agelens.learning.kernel import gaussian, squared_distances
from agelens.learning.selection import variance
from agelens.learning.selection.clusters import representatives
from agelens.learning.selection.planner import next_round
from agelens.learning.selection.pool import Pool
from agelens.learning.selection.strategies import STRATEGIES, strategy_named
from agelens.learning.weights import precision
from tests.support.vectors import faces

FEATURES = faces(300).features


def _rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", STRATEGIES)
@settings(max_examples=25)
@given(
    state=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=30),
    distinct=st.sampled_from([1, 3, 30]),
    count=st.integers(0, 35),
)
def test_every_strategy_keeps_the_contract(name, state, distinct, count):
    planned, room = np.array(state).T
    features = FEATURES[np.arange(len(state)) % distinct]
    pool = Pool(features.copy(), planned.copy(), room.copy())

    picks = STRATEGIES[name](pool, count, _rng())

    free = set(np.flatnonzero((planned == 0) & (room > 0)))
    chosen = {pick.face for pick in picks}
    assert chosen <= free
    assert len(chosen) == len(picks) == min(count, len(free))
    assert all(pick.reason and "nan" not in pick.reason and pick.ratings == 1 for pick in picks)
    assert picks == STRATEGIES[name](Pool(features, planned, room), count, _rng())
    assert np.array_equal(pool.features, features)
    assert np.array_equal(pool.planned, planned)


def test_an_unknown_strategy_lists_the_known_ones():
    with pytest.raises(InvalidInput, match="variance, clusters, random"):
        strategy_named("best")


def test_representatives_cover_every_cluster_and_later_rounds_the_bare_ones():
    rng = _rng()
    cluster = np.repeat(np.arange(6), [100, 50, 20, 10, 10, 10])
    features = 20 * rng.normal(size=(6, 12))[cluster] + rng.normal(size=(200, 12))
    pool = Pool(features.astype(np.float32), np.zeros(200, np.intp))
    picks = representatives(pool, 6, rng)
    assert sorted(cluster[pick.face] for pick in picks) == list(range(6))
    assert picks[0].reason == "Represents a cluster of about 100 similar faces"
    later = representatives(pool.after(picks[:3]), 3, rng)
    assert sorted(cluster[pick.face] for pick in later) == [3, 4, 5]


def test_rank_one_updates_choose_as_a_full_recomputation_does():
    pool = Pool(FEATURES[:25], np.array([2, 1] + [0] * 23))
    x = pool.embedded(np.arange(25)).astype(float)
    prior = variance.PRIOR_VARIANCE * gaussian(squared_distances(x, x), variance.SIGMA)

    def total(counts):
        return np.trace(np.linalg.solve(np.eye(25) + prior * precision(counts), prior))

    counts = pool.planned.copy()
    picks = variance.most_informative_ratings(pool, 30, _rng())
    for pick in picks:
        totals = [total(counts + one) for one in np.eye(25, dtype=int)]
        assert total(counts) - totals[pick.face] > 0.98 * (total(counts) - min(totals))
        assert pick.reason.startswith("Another rating" if counts[pick.face] else "A new face")
        counts[pick.face] += 1
    assert len(picks) == 30


def test_importance_draws_ratings_to_the_faces_that_matter():
    young = faces(300).ages < 20
    plain, drawn = (
        variance.most_informative(Pool(FEATURES, np.zeros(300, np.intp), None, matter), 40, _rng())
        for matter in (None, 1 + 30.0 * young)
    )
    assert sum(young[p.face] for p in drawn) > 1.3 * sum(young[p.face] for p in plain)


def _spend(pool, budget):
    spent = Counter()
    while True:
        unplanned = budget - spent.total()
        chosen = next_round(pool, budget=budget, unplanned=unplanned, opening=not spent, rng=_rng())
        if not any(chosen.values()):
            return spent, pool
        for name, picks in chosen.items():
            spent[name] += sum(pick.ratings for pick in picks)
            pool = pool.after(picks)


def test_the_learn_design_opens_with_representatives_and_a_panel():
    spent, _ = _spend(Pool(FEATURES, np.zeros(300, np.intp)), 650)
    assert list(spent.items()) == [("clusters", 50), ("panel", 150), ("variance", 450)]


@settings(max_examples=25)
@given(
    size=st.integers(1, 40),
    budget=st.integers(1, 150),
    room=st.integers(1, 6),
    had=st.integers(0, 4),
)
def test_the_learn_design_spends_its_budget_exactly_where_there_is_room(size, budget, room, had):
    spent, pool = _spend(Pool(FEATURES[:size], np.full(size, had), np.full(size, room)), budget)
    assert spent.total() == min(budget, size * room)
    assert pool.room.min() >= 0

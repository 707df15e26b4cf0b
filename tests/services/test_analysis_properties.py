import json
from dataclasses import asdict
from types import SimpleNamespace as Row

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agelens.clock import now
from agelens.db.settings import StudySettings
from agelens.db.tables import Study
from agelens.services.analysis.compute import compute
from agelens.services.analysis.flags import judge
from agelens.services.analysis.snapshot import Ratings, Snapshot
from agelens.services.progress import silent


def odd_study(seed):
    """Tiny, lopsided or degenerate: one rater, one face, one answer, all the same age."""
    rng = np.random.default_rng(seed)
    n_faces, n_raters = rng.choice([1, 2, 8, 14, 40]), rng.choice([0, 1, 2, 6, 30])
    n = rng.choice([0, 1, 3, 25, 80, 300])

    def some(size, *pools):
        pool = pools[rng.integers(len(pools))]
        return [pool[index] for index in rng.integers(len(pool), size=size)]

    face = rng.integers(n_faces, size=n)
    rater = np.array(some(n, range(-1, n_raters), range(n_raters) or [-1]), dtype=int)
    age = np.array(some(n, [0], [110], [0, 110], [30, 30.5], range(111)), dtype=float)
    age = [age, 2.0 * face, 2.0 * face + rater + 1][rng.choice([0, 0, 1, 2])].clip(0, 110)
    ages = ([None], [40.0], [None, 0.0, 110.0], np.arange(90.0).tolist())
    columns = zip(
        some(n_faces, *ages),
        some(n_faces, [None], "abcd"),
        some(n_faces, [None], ["pre", "post"], [None, "x", "y", "z"]),
        some(n_faces, [None], ["1", "nan", "inf", "2", "3", "4", "5", "1e308"], "ab"),
        strict=True,
    )
    faces = [
        Row(id=i + 1, real_age=real, person=p, condition=c, check_age=real, extra={"x": extra})
        for i, (real, p, c, extra) in enumerate(columns)
    ]
    raters = [
        Row(id=i + 1, own_age=own, answers={}, excluded=None)
        for i, own in enumerate(some(n_raters, *ages))
    ]
    pools = (
        [[0], [0, 0, 1, 2, 2]],
        [[0], [0, 0, 0, 1, 2, 3]],
        [range(-1, n_faces)],
        [[-1, 0, 900]],
    )
    ratings = Ratings(np.arange(n), face, rater, age, *(np.array(some(n, *p), int) for p in pools))
    study = Study(design="survey", settings=StudySettings())
    predicted = np.array(some(n_faces, *ages), dtype=float)
    return Snapshot(now(), study, faces, raters, ratings), predicted


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 10_000))
def test_no_study_is_odd_enough_to_fail_or_to_store_nan(seed):
    snapshot, predicted = odd_study(seed)

    analysis = compute(snapshot, judge(snapshot, predicted), None, silent)

    json.dumps(asdict(analysis), allow_nan=False)
    assert sum(row["n_ratings"] for row in analysis.faces) == len(snapshot.counted)
    assert all(0 <= row["adjusted_age"] <= 110 for row in analysis.faces)

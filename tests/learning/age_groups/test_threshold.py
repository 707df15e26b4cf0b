import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from agelens.learning.age_groups.threshold import check_errors, share


def test_worked_example_of_challenge_25():
    truth = np.array([15, 17, 17.9, 18, 22, 30, 40])
    estimate = np.array([19, 25, 24.9, 21, 26, 24, 41])
    errors = check_errors(estimate, truth, np.full(7, -1), legal_age=18, challenge_age=25)
    assert (errors.younger_passed.count, errors.younger_passed.total) == (1, 3)
    assert (errors.older_challenged.count, errors.older_challenged.total) == (2, 4)


def test_without_younger_faces_there_is_no_share():
    ages = np.array([30.0])
    errors = check_errors(ages, ages, np.array([-1]), legal_age=18, challenge_age=25)
    assert errors.younger_passed is None
    assert errors.older_challenged.value == 0


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(1, 4))
def test_the_interval_is_wilsons_and_more_photos_of_the_same_people_do_not_narrow_it(hits, photos):
    ours = share(np.repeat(hits, photos), np.repeat(np.arange(len(hits)), photos))
    wilson = proportion_confint(sum(hits), len(hits), method="wilson")
    assert (ours.low, ours.high) == pytest.approx(wilson)
    assert 0 <= ours.low <= ours.value <= ours.high <= 1

import numpy as np
import pytest

from agelens.learning.metrics import mae, wmse
from agelens.learning.residuals import Residuals
from agelens.learning.scoring import score
from tests.support.vectors import SCALE


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_gross_miss_counts_in_full(seed):
    rng = np.random.default_rng(seed)
    ages = rng.uniform(10, 70, 300)
    predicted = ages + rng.normal(0, 2, 300)
    ages[0], predicted[0] = 6, 48
    residuals = Residuals(SCALE, ages, predicted, np.full(300, 10_000.0), np.arange(300))
    overall = score(residuals, seed)[0]
    assert overall.wmse == pytest.approx(wmse(ages, predicted, SCALE.sd_at(ages)), rel=0.01)
    assert overall.mae == pytest.approx(mae(ages, predicted), rel=0.01)
    assert overall.raw_mae == pytest.approx(mae(ages, predicted))
    assert overall.wmse_low < overall.wmse < overall.wmse_high

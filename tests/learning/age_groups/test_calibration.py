import numpy as np
import pytest
from scipy.special import softmax

from agelens.learning.age_groups.calibration import Calibration


def test_it_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(scale=4, size=(8000, 3))
    truth = softmax(0.4 * scores + [1, 0, -1], axis=1)
    group = rng.multinomial(1, truth).argmax(axis=1)
    calibration = Calibration.fit(scores, group)
    assert calibration.slope == pytest.approx(0.4, abs=0.02)
    assert np.exp(calibration.log_probabilities(scores)) == pytest.approx(truth, abs=0.03)


def test_a_few_separated_faces_do_not_give_certainty():
    group = np.arange(10) % 2
    scores = np.eye(2)[group]
    assert 0.8 < np.exp(Calibration.fit(scores, group).log_probabilities(scores)).max() < 0.97


def test_scores_worse_than_chance_give_the_groups_shares():
    group = np.array([0] * 30 + [1] * 10)
    scores = -np.eye(2)[group]
    probabilities = np.exp(Calibration.fit(scores, group).log_probabilities(scores))
    assert probabilities == pytest.approx(np.tile([0.75, 0.25], (40, 1)))

"""Turning the groups' scores into probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from agelens.learning.arrays import Floats, Ints

# Gaussian priors, which keep a small or perfectly separated sample from claiming certainty.
SLOPE_PRECISION = 0.25
BIAS_PRECISION = 2.0


@dataclass(frozen=True)
class Calibration:
    """p(group g) ∝ exp(slope × log score of g + bias of g)."""

    slope: float
    biases: Floats

    @classmethod
    def fit(cls, log_scores: Floats, group: Ints) -> Self:
        """By Newton's method, on (n, groups) scores of faces that the scorer never saw."""
        counts = np.bincount(group)
        scores = log_scores - log_scores.max(axis=1, keepdims=True)
        own = scores[np.arange(len(group)), group]
        prior = np.r_[0.0, np.log(counts / len(group))]
        precision = np.r_[SLOPE_PRECISION, np.full(len(counts), BIAS_PRECISION)]

        def loss(theta: Floats) -> tuple[float, Floats]:
            log_p = cls(theta[0], theta[1:]).log_probabilities(scores)
            penalty = precision @ (theta - prior) ** 2 / 2
            return penalty - log_p[np.arange(len(group)), group].sum(), np.exp(log_p)

        theta = prior
        value, p = loss(theta)
        for _ in range(50):
            expected = np.vecdot(p, scores)
            deviations = scores - expected[:, None]
            weighted = p * deviations
            gradient = np.r_[(expected - own).sum(), p.sum(axis=0) - counts]
            gradient += precision * (theta - prior)
            hessian = np.diag(precision + np.r_[np.vdot(weighted, deviations), p.sum(axis=0)])
            hessian[1:, 1:] -= p.T @ p
            hessian[0, 1:] = hessian[1:, 0] = weighted.sum(axis=0)
            step = np.linalg.solve(hessian, gradient)
            if step @ gradient < 1e-3:
                break
            while (tried := loss(theta - step))[0] > value:
                step /= 2
            theta, (value, p) = theta - step, tried
        # A negative slope would turn chance into the opposite of the method.
        theta = theta if theta[0] > 0 else prior
        return cls(float(theta[0]), theta[1:])

    def log_probabilities(self, log_scores: Floats) -> Floats:
        logits = self.slope * log_scores + self.biases
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

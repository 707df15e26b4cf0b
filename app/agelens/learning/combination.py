"""A combination of models with different weights.

A weight curve enters the model through its warp. The general model's follows the SD curve. Each
expert's is a narrow bell, whose warp is a soft step: it learns only how much older or younger
than one age a face looks. All are fitted in one solve, as they differ only in their targets.
A small ridge regression on their out-of-fold answers then learns, for each part of the age range,
how far to correct the general model where an expert disagrees with it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from agelens.learning.arrays import Floats, Ints
from agelens.learning.validation import group_batches, left_out

# In SDs of the study's warped ages, from their mean.
EXPERT_CENTRES, EXPERT_WIDTH = np.linspace(-2, 2, 5), 0.7
GATE_CENTRES, GATE_WIDTH = np.linspace(-1.5, 1.5, 5), 0.5
N_MEMBERS = 1 + len(EXPERT_CENTRES)
N_TERMS = len(GATE_CENTRES) * (1 + N_MEMBERS)
RIDGES = (0.3, 1.5, 8.0, 1e6)  # the last leaves the general model as it is


@dataclass(frozen=True)
class Combination:
    """Without coefficients it has no experts, and passes the general model through."""

    centre: float
    spread: float
    coefficients: Floats | None = None  # (N_TERMS,)

    @classmethod
    def around(cls, values: Floats, *, experts: bool) -> Self:
        coefficients = np.zeros(N_TERMS) if experts else None
        return cls(float(values.mean()), float(values.std()) or 1.0, coefficients)

    def targets(self, values: Floats) -> Floats:
        """(n,) on the general model's axis -> (n, members), each on its own."""
        if self.coefficients is None:
            return values[:, None]
        offsets = (values[:, None] - self.centre) / self.spread - EXPERT_CENTRES
        return np.column_stack([values, np.tanh(offsets / EXPERT_WIDTH)])

    def __call__(self, answers: Floats) -> Floats:
        """(n, members) -> (n,) on the general model's axis."""
        if self.coefficients is None:
            return answers[:, 0]
        return answers[:, 0] + self.spread * (self._terms(answers) @ self.coefficients)

    def fit(
        self, answers: Floats, values: Floats, weights: Floats, groups: Ints
    ) -> tuple[Self, Floats]:
        """From out-of-fold answers: the fitted combination, and its own out-of-fold values."""
        if self.coefficients is None:
            return self, answers[:, 0]
        root = np.sqrt(weights / weights.mean())
        terms = self._terms(answers) * root[:, None]
        misses = (values - answers[:, 0]) / self.spread * root
        eigenvalues, axes = np.linalg.eigh(terms.T @ terms)
        batches, fits = list(group_batches(groups)), []
        for ridge in RIDGES:
            whitener = axes / np.sqrt(eigenvalues + ridge)
            factor = terms @ whitener
            residuals = misses - factor @ (misses @ factor)
            for rows in batches:
                residuals[rows] = left_out(factor[rows], residuals[rows, None])[..., 0]
            fits.append((whitener @ (misses @ factor), residuals))
        coefficients, residuals = min(fits, key=lambda fit: float(fit[1] @ fit[1]))
        return replace(self, coefficients=coefficients), values - self.spread * residuals / root

    def _terms(self, answers: Floats) -> Floats:
        general = (answers[:, :1] - self.centre) / self.spread
        near = np.clip(general, -4, 4) - GATE_CENTRES
        gates = np.exp(-0.5 * np.square(near / GATE_WIDTH))
        gates /= gates.sum(axis=1, keepdims=True)
        dissent = (answers - self.targets(answers[:, 0]))[:, 1:]
        inputs = np.column_stack([np.ones(len(answers)), general, dissent])
        return (gates[:, :, None] * inputs[:, None, :]).reshape(len(answers), -1)

"""The faces that carry the model's kernels, and the penalties on their coefficients."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.linalg import cholesky
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian

from agelens.learning.arrays import Floats
from agelens.learning.kernel import gaussian

Penalty = Literal["function", "coefficients"]

JITTER = 1e-6  # keeps the kernel matrix of duplicate photos positive definite


def graph_laplacian(squared: Floats, neighbours: int, gamma: float) -> csr_array:
    """L of W, where Wᵢⱼ = exp(-|xᵢ - xⱼ|² / 2γ²) if either is among the other's nearest."""
    size = len(squared)
    count = min(neighbours, size - 1)
    others = squared.copy()
    np.fill_diagonal(others, np.inf)
    columns = np.argpartition(others, count, axis=1)[:, :count].ravel()
    rows = np.repeat(np.arange(size), count)
    links = csr_array((gaussian(squared[rows, columns], gamma), (rows, columns)), squared.shape)
    return laplacian(links.maximum(links.T)).tocsr()


@dataclass(frozen=True)
class Basis:
    """b points at one kernel width. A model on them is f(x) = Σ αᵢ k(x, xᵢ)."""

    squared: Floats  # (b, b) distances between the points
    sigma: float
    penalty: Penalty
    neighbours: int
    gamma: float

    @cached_property
    def size_penalty(self) -> Floats:
        """R: αᵀRα is the paper's |α|², or the norm of f in the kernel's own space."""
        if self.penalty == "coefficients":
            return np.eye(len(self.squared))
        kernel = gaussian(self.squared, self.sigma)
        kernel[np.diag_indices_from(kernel)] += JITTER
        return kernel

    @cached_property
    def _roughness(self) -> tuple[Floats, float]:
        kernel = gaussian(self.squared, self.sigma)
        differences = graph_laplacian(self.squared, self.neighbours, self.gamma) @ kernel
        roughness = kernel @ differences
        relative = roughness if self.penalty == "coefficients" else differences
        return roughness / len(kernel) ** 2, float(np.trace(relative)) / len(kernel) ** 3

    @property
    def even_ratio(self) -> float:
        """The μ/λ at which both penalties weigh the same on average; 0 if f cannot be rough."""
        mean_eigenvalue = self._roughness[1]
        return 1 / mean_eigenvalue if mean_eigenvalue > 1e-18 else 0.0

    def penalty_root(self, ratio: float) -> Floats:
        """The lower Cholesky factor of R + (μ/λ) KᵀLK / b², for ratio = μ/λ."""
        if self.penalty == "coefficients" and not ratio:
            return self.size_penalty  # the identity is its own factor
        total = self.size_penalty + ratio * self._roughness[0] if ratio else self.size_penalty
        return cholesky(total, lower=True, check_finite=False)

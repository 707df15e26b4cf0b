"""The Gaussian kernel."""

import numpy as np

from agelens.learning.arrays import Floats


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(n, d), (m, d) -> (n, m), in the precision of the inputs."""
    distances = a @ b.T
    distances *= -2
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += np.einsum("ij,ij->i", b, b)
    return np.maximum(distances, 0, out=distances)


def gaussian(squared: Floats, width: float) -> Floats:
    """k = exp(-|x - x'|² / 2σ²), from squared distances."""
    exponent = squared * (-0.5 / float(width) ** 2)
    return np.exp(exponent, out=exponent)


def distances_within(points: Floats) -> Floats:
    """In double precision, as a Cholesky factor of the kernel matrix needs."""
    exact = points.astype(np.float64)
    return squared_distances(exact, exact)

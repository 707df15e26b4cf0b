"""The Gaussian kernel, and the scaling of features that gives its width a fixed meaning."""

from dataclasses import dataclass
from typing import Self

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


@dataclass(frozen=True)
class Scaler:
    """Gives each feature the same variance, and the average face a length of 1."""

    centre: Floats
    factor: Floats

    @classmethod
    def fit(cls, features: Floats) -> Self:
        """Estimated from a few thousand evenly spaced rows of (n, d)."""
        sample = features[:: max(1, len(features) // 2000)]
        sd = sample.std(axis=0, dtype=np.float64)
        # The floor stops a nearly empty histogram bin from outweighing every other feature.
        floored = np.maximum(sd, 0.2 * sd.mean()) if sd.any() else np.ones_like(sd)
        length = np.linalg.norm(sd / floored) or 1.0
        centre = sample.mean(axis=0, dtype=np.float64)
        return cls(centre.astype(np.float32), (1 / (floored * length)).astype(np.float32))

    def __call__(self, features: Floats) -> Floats:
        scaled = features - self.centre
        scaled *= self.factor
        return scaled

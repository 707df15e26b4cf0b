"""The faces that carry the discriminant's Gaussian kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from agelens.learning.arrays import Floats
from agelens.learning.kernel import gaussian, squared_distances


@dataclass(frozen=True)
class Landmarks:
    centre: Floats  # (d,)
    length: Floats  # (1,): of the average centred face, and the kernel's width
    points: Floats  # (m, d), centred and scaled; half precision halves the model's size

    @classmethod
    def at(cls, features: Floats) -> Self:
        # One scale for all features: standardising each would blow up rare histogram bins.
        centre = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = features - centre
        length = np.array([np.sqrt(np.vecdot(centred, centred).mean()) or 1], np.float32)
        return cls(centre, length, (centred / length).astype(np.float16))

    def kernel(self, features: Floats) -> Floats:
        """(n, d) -> (n, m)."""
        scaled = (features - self.centre) / self.length
        return gaussian(squared_distances(scaled, self._single_precision), 1)

    def own_kernel(self) -> Floats:
        """(m, m), exactly as stored and in double precision, or it is not positive semidefinite."""
        exact = self.points.astype(np.float64)
        return gaussian(squared_distances(exact, exact), 1)

    @cached_property
    def _single_precision(self) -> Floats:
        return self.points.astype(np.float32)

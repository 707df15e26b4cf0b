"""The space in which faces are compared. It is learnt from the pool's features, without ratings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from agelens.learning.arrays import Floats

SAMPLE_ROWS = 2000
DIMENSIONS = 192
EMPHASIS = 0.2  # a component's scale is multiplied by its variance to this power


@dataclass(frozen=True)
class Embedding:
    """Standardises the features, and then projects them if it has axes.

    The average face has a length of 1 either way, so a kernel's width has a fixed meaning.
    """

    centre: Floats  # (d,)
    factor: Floats  # (d,)
    axes: Floats | None = None  # (d, k)
    familiar: int = 0  # how many leading axes hold the ways in which the pool's faces vary

    @classmethod
    def standardising(cls, features: Floats) -> Self:
        sample = _sample(features)
        sd = sample.std(axis=0, dtype=np.float64)
        # The floor stops a nearly empty histogram bin from outweighing every other feature.
        floored = np.maximum(sd, sd.mean()) if sd.any() else np.ones_like(sd)
        length = np.linalg.norm(sd / floored) or 1.0
        centre = sample.mean(axis=0, dtype=np.float64)
        return cls(centre.astype(np.float32), (1 / (floored * length)).astype(np.float32))

    @classmethod
    def fit(cls, features: Floats) -> Self:
        """The leading principal components, with the strong ones, where age shows, stressed."""
        plain = cls.standardising(features)
        axes, variances = _principal_axes(plain(_sample(features)), DIMENSIONS, passes=2)
        gains = variances**EMPHASIS
        gains /= np.sqrt(np.sum(variances * gains**2)) or 1.0
        # With more axes to a face, the pool would fit them better than new faces of its kind do.
        familiar = min(len(features) // 25, 32, axes.shape[1] // 2)
        return replace(plain, axes=(axes * gains).astype(np.float32), familiar=familiar)

    def __call__(self, features: Floats) -> Floats:
        return self.locate(features)[0]

    def locate(self, features: Floats) -> tuple[Floats, Floats]:
        """The points, and each face's strangeness: its squared length off the familiar axes."""
        scaled = features - self.centre
        scaled *= self.factor
        length = np.vecdot(scaled, scaled)
        if self.axes is None:
            return scaled, length
        points = scaled @ self.axes
        gains = np.linalg.norm(self.axes[:, : self.familiar], axis=0)
        along = points[:, : self.familiar] / np.maximum(gains, 1e-9)
        return points, length - np.vecdot(along, along)


def principal_components(features: Floats, dims: int) -> Floats:
    """Plain PCA of the standardised features: (n, d) -> (n, dims)."""
    plain = Embedding.standardising(features)
    axes = _principal_axes(plain(_sample(features)), 2 * dims, passes=4)[0][:, :dims]
    # Scaling the axes in place of the features saves a copy of the pool.
    axes = axes * plain.factor[:, None]
    return features @ axes - plain.centre @ axes


def _sample(features: Floats) -> Floats:
    if len(features) <= SAMPLE_ROWS:
        return features
    return features[np.sort(np.random.default_rng(0).choice(len(features), SAMPLE_ROWS, False))]


def _principal_axes(centred: Floats, count: int, *, passes: int) -> tuple[Floats, Floats]:
    """(d, k) axes and their variances, strongest first, by randomised subspace iteration."""
    shape = (centred.shape[1], min(count, *centred.shape))
    axes = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(passes):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    scores = centred @ axes
    variances, rotation = np.linalg.eigh(scores.T @ scores / len(scores))
    return axes @ rotation[:, ::-1], np.maximum(variances[::-1], 0)

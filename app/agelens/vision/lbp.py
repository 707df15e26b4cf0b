"""Histograms of uniform local binary patterns on a face of 60 × 48 pixels.

T. Ojala, M. Pietikäinen and T. Mäenpää, IEEE TPAMI 24(7), 2002, as Lee and Ro use them for age.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agelens.vision.features import NAMES
from agelens.vision.stored import Window, cut

HEIGHT, WIDTH = 60, 48
ROWS, COLUMNS = 10, 6
RADII = (1, 3)
MARGIN = 2  # grey levels that a neighbour must be brighter by, so that smooth skin is not noise
BINS = 59
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


class Lbp:
    name = NAMES["lbp"]
    dimensions = len(RADII) * ROWS * (COLUMNS // 2) * BINS

    def extract(self, stored_images: Sequence[bytes]) -> NDArray[np.float32]:
        features = np.empty((len(stored_images), self.dimensions), np.float32)
        for row, stored in zip(features, stored_images, strict=True):
            face = cut(stored, (WIDTH, HEIGHT), aligned=Window(0.7, 0.07), whole=Window(1))
            grey = face @ LUMA
            # Adding the mirror image makes the grid symmetric, so its left half says it all.
            both = np.array([histograms(grey, r) + histograms(grey[:, ::-1], r) for r in RADII])
            # Square roots make Euclidean distance the Hellinger distance between histograms.
            row[:] = np.sqrt(both[:, :, : COLUMNS // 2] / 2).ravel()
        return features


def histograms(grey: NDArray[np.float32], radius: int) -> NDArray[np.floating]:
    """(ROWS, COLUMNS, BINS): each pattern's share of each cell of a (HEIGHT, WIDTH) picture."""
    padded = np.pad(grey, radius, mode="edge")
    codes = np.zeros(grey.shape, np.intp)
    for bit, (down, across) in enumerate(RING):
        top, left = radius * (1 + down), radius * (1 + across)
        codes += (padded[top : top + HEIGHT, left : left + WIDTH] >= grey + MARGIN) << bit
    counts = np.bincount(
        (_CELL_OF * BINS + _BIN_OF[codes]).ravel(), minlength=ROWS * COLUMNS * BINS
    )
    return counts.reshape(ROWS, COLUMNS, BINS) * (ROWS * COLUMNS / grey.size)


def _uniform_bins() -> NDArray[np.intp]:
    """A bin for each code with at most two changes around the ring, and one for all the rest."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes << 1 | codes >> 7)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, BINS - 1)


_BIN_OF = _uniform_bins()
_CELL_OF = np.add.outer(
    np.arange(HEIGHT) * ROWS // HEIGHT * COLUMNS, np.arange(WIDTH) * COLUMNS // WIDTH
)

"""Array types, and the seeded sampling that keeps every step linear in the size of the pool."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # features are single precision, and the rest double
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

BLOCK_ROWS = 2048


def blocks(length: int) -> Iterator[slice]:
    """Slices that cover range(length), each small enough for its kernel rows to be cheap."""
    for start in range(0, length, BLOCK_ROWS):
        yield slice(start, start + BLOCK_ROWS)


def at_most(limit: int, rows: Ints, rng: np.random.Generator) -> Ints:
    """All of `rows`, or a sorted random `limit` of them."""
    return rows if len(rows) <= limit else np.sort(rng.choice(rows, limit, replace=False))

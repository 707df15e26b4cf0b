"""The array types and group sums that the survey statistics share.

Ratings are parallel arrays: `face` and `rater` are small whole numbers that index the results,
and `rater` is -1 where the source names none.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

UNKNOWN = -1


def count_groups(group: Ints) -> int:
    return int(group.max(initial=UNKNOWN)) + 1


def group_sum(group: Ints, values: Floats | Bools, size: int = 0) -> Floats:
    return np.bincount(group, weights=values, minlength=size).astype(np.float64, copy=False)


def ratio(top: Floats | Ints, bottom: Floats | Ints, otherwise: float = np.nan) -> Floats:
    """top / bottom where the bottom is positive."""
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom > 0)


def moments(group: Ints, values: Floats, size: int = 0) -> tuple[Ints, Floats, Floats]:
    """Each group's count, mean (NaN when empty) and sum of squared deviations."""
    n = np.bincount(group, minlength=size)
    mean = ratio(group_sum(group, values, size), n)
    return n, mean, group_sum(group, (values - mean[group]) ** 2, size)


def with_none(values: Floats | Ints) -> NDArray[np.object_]:
    """For a database or JSON, where a missing value is null and not NaN."""
    return np.where(np.isnan(values), np.array(None), values)


def renumber(labels: Ints) -> Ints:
    """The same groups, numbered from 0 without gaps."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]

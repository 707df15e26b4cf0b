"""When a face has enough ratings: once its 95% interval is no wider than the study asks."""

import numpy as np
from numpy.typing import ArrayLike

from agelens.survey.arrays import Floats, Ints, moments
from agelens.survey.consensus import Z95, margin_of_mean, shrunk_variance
from agelens.survey.curve import SdCurve

# The forecast's guess at a collection of which nothing is known yet.
_ADULT_AGES = np.arange(18.0, 71.0)


def ratings_needed(ages: ArrayLike, curve: SdCurve, *, width: float, minimum: int) -> int:
    """The total that a face with these ratings needs, as things stand; `len(ages)` once done.

    `width` is the full width, in years, of the interval that `consensus.aggregate` reports.
    """
    ratings = np.asarray(ages, dtype=np.float64)
    if len(ratings) < max(minimum, 1):
        return max(minimum, 1)
    face = np.zeros(len(ratings), dtype=np.int64)
    return int(totals_needed(face, ratings, curve, width=width)[0])


def totals_needed(
    face: Ints, age: Floats, curve: SdCurve, *, width: float, n_faces: int = 0
) -> Ints:
    """(faces,) the same for many faces at once, with no minimum."""
    n, mean, squares = moments(face, age, n_faces)
    variance = shrunk_variance(np.maximum(n, 1), squares, curve(np.nan_to_num(mean)))
    return np.maximum(ratings_for_width(variance, width), n)


def expected_ratings(
    curve: SdCurve, *, width: float, minimum: int, ages: ArrayLike = _ADULT_AGES
) -> float:
    """The mean number of ratings a face that the rule will take on faces that look these ages."""
    return float(np.maximum(ratings_for_width(curve(ages) ** 2, width), minimum).mean())


def ratings_for_width(variance: Floats, width: float) -> Ints:
    """For each variance (k,), the fewest ratings whose interval is at most `width` wide."""
    with_known_variance = np.maximum(np.ceil(variance * (2 * Z95 / width) ** 2), 1)
    # Student's t in place of the normal adds no more than three.
    candidates = with_known_variance.astype(np.int64)[:, None] + np.arange(4)
    too_wide = 2 * margin_of_mean(variance[:, None], candidates) > width
    return candidates[:, 0] + too_wide.sum(axis=1)

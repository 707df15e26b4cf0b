"""Finer classes for the discriminant than the age groups themselves.

G groups leave Fisher's discriminant G - 1 dimensions, chosen to make each group one blob. Telling
sub-classes apart keeps the structure within a group that local models live on.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from agelens.learning.age_groups.clustering import GroupTrees
from agelens.learning.arrays import Floats, Ints

MAX_BANDS = 3
FACES_PER_BAND = 10
APPEARANCE_AXES = 8
APPEARANCE_CUT = 0.08


def by_age(ages: Floats, group: Ints) -> Ints:
    """Up to three bands of equal size in each group."""
    band = np.zeros(len(group), np.intp)
    for each in np.unique(group):
        own = ages[group == each]
        count = np.clip(len(own) // FACES_PER_BAND, 1, MAX_BANDS)
        band[group == each] = np.searchsorted(np.quantile(own, np.arange(1, count) / count), own)
    return np.unique(group * MAX_BANDS + band, return_inverse=True)[1]


def by_appearance(rows: Floats, group: Ints, rng: np.random.Generator) -> Ints:
    """Each group's clusters on the principal axes of the centred (n, m) `rows`."""
    seed = int(rng.integers(2**31))
    axes, lengths, _ = randomized_svd(rows, APPEARANCE_AXES, n_iter=2, random_state=seed)
    return GroupTrees(axes * lengths, group, rng).cut(APPEARANCE_CUT)

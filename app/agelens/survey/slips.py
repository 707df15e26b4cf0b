"""Likely typing slips: a wild rating that one keystroke would turn into an ordinary one."""

import numpy as np

from agelens.survey.arrays import Floats, Ints
from agelens.survey.reference import Reference

# In SDs from the reference: how far out the rating is, and how near its correction must land.
WILD = 4.0
WILD_FOR_ONE_DIGIT = 3.0  # Enter pressed too soon is much the commonest slip
ORDINARY = 1.5
LEAST_YEARS = 9


def find_slips(age: Floats, reference: Reference) -> tuple[Ints, Ints]:
    """The positions of likely slips, wildest first, and the age that each probably meant."""
    sd = np.sqrt(reference.noise_variance + reference.variance)
    miss = np.abs(age - reference.age)
    limit = np.where(age < 10, WILD_FOR_ONE_DIGIT, WILD) * sd
    wild = reference.known & (miss > np.maximum(limit, LEAST_YEARS)) & (age == np.rint(age))
    rows = np.flatnonzero(wild)
    rows = rows[np.argsort(-miss[rows] / sd[rows], kind="stable")]

    typed = age[rows].astype(np.int64)[:, None]
    tens, units = np.divmod(typed, 10)
    digits = np.arange(10)
    one_dropped = np.hstack([10 * typed + digits, 10 * digits + typed])
    one_extra_or_swapped = np.hstack([tens, typed % 100, units, 10 * units + tens % 10])
    meant = np.where(typed < 10, one_dropped, np.tile(one_extra_or_swapped, 5))

    distance = np.abs(meant - reference.age[rows, None])
    nearest = distance.argmin(axis=1)
    plausible = distance.min(axis=1) < ORDINARY * sd[rows]
    return rows[plausible], meant[np.arange(len(rows)), nearest][plausible]

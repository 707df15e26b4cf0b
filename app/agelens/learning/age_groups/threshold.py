"""An age check at a till: who passes, and who is challenged for proof of age."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from agelens.learning.arrays import Bools, Floats, Ints

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Share:
    """`count` of `total` faces, with a 95% interval for the proportion."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / self.total


@dataclass(frozen=True)
class CheckErrors:
    """The two errors of a check. Each is None when no face is on that side of the legal age."""

    challenge_age: int
    younger_passed: Share | None
    older_challenged: Share | None


def check_errors(
    estimate: Floats,
    truth: Floats,
    person: Ints,
    *,
    legal_age: int,
    challenge_age: int,
) -> CheckErrors:
    """A face is challenged when its estimate is under `challenge_age`. All arrays are (n,)."""
    younger, older = truth < legal_age, truth >= legal_age
    challenged = estimate < challenge_age
    return CheckErrors(
        challenge_age,
        younger_passed=share(~challenged[younger], person[younger]) if younger.any() else None,
        older_challenged=share(challenged[older], person[older]) if older.any() else None,
    )


def share(hit: Bools, person: Ints) -> Share:
    """Wilson's interval, with the photos of one person counted as a single observation.

    For people with m₁, m₂, … photos the effective size is (Σm)² / Σm², which is exact when a
    person's photos all fare alike and cautious otherwise. `person` is -1 where unknown.
    """
    photos = np.bincount(distinct_people(person))
    n = len(hit) ** 2 / float(photos @ photos)
    p = float(hit.mean())
    centre = p + Z_95**2 / (2 * n)
    half = Z_95 * (p * (1 - p) / n + Z_95**2 / (4 * n**2)) ** 0.5
    low, high = ((centre + sign * half) / (1 + Z_95**2 / n) for sign in (-1, 1))
    # Rounding must not put 0 or 1 outside its own interval.
    return Share(int(hit.sum()), len(hit), min(max(low, 0.0), p), max(min(high, 1.0), p))


def distinct_people(person: Ints) -> Ints:
    """Codes 0, 1, … in which every unknown (-1) is a person of their own."""
    codes = np.where(person < 0, -1 - np.arange(len(person)), person)
    return np.unique(codes, return_inverse=True)[1]

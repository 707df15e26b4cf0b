"""What training is given: the ratings in summary, the SD curve, and the options."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from agelens.errors import InvalidInput, NotEnoughData
from agelens.learning.arrays import Bools, Floats, Ints
from agelens.learning.weights import FOCUS_WIDTH
from agelens.terms import MAX_AGE, Preset

MIN_PEOPLE = 10


@dataclass(frozen=True)
class Labels:
    """One entry for each face of the pool."""

    mean: Floats  # NaN where unrated
    count: Ints
    person: Ints | None = None  # -1 where unknown
    panel: Bools | None = None
    worth: Floats | None = None  # `count`, with a noisy rater's rating counted as a fraction

    @cached_property
    def rated(self) -> Ints:
        return np.flatnonzero((self.count > 0) & np.isfinite(self.mean))

    @cached_property
    def effective_count(self) -> Floats:
        """For each rated face, how many typical raters its mean is worth."""
        return np.maximum((self.count if self.worth is None else self.worth)[self.rated], 1e-3)

    @cached_property
    def groups(self) -> Ints:
        """For each rated face, a code that it shares only with photos of the same person."""
        alone = -1 - self.rated
        if self.person is None:
            return alone
        return np.where(self.person[self.rated] >= 0, self.person[self.rated], alone)

    def check_trainable(self) -> None:
        faces, people = len(self.rated), len(np.unique(self.groups))
        if faces < MIN_PEOPLE:
            raise NotEnoughData(
                f"Too few ratings to train: a model needs at least {MIN_PEOPLE} rated faces, "
                f"and this study has {faces}."
            )
        if people < MIN_PEOPLE:
            raise NotEnoughData(
                f"Too few people to train: a model needs rated photos of at least {MIN_PEOPLE} "
                f"different people, and the {faces} rated faces show {people}."
            )
        ages = self.mean[self.rated]
        if np.ptp(ages) < 1e-6:
            raise NotEnoughData(
                f"All ratings are equal: every rated face has the age {ages[0]:.4g}, so there is "
                "nothing for a model to learn. Rate faces that look older or younger."
            )


@dataclass(frozen=True)
class AgeScale:
    """The SD curve w(age) on a rising grid, and the axis g(y) = ∫ dy / w(y) that it defines.

    On that axis one rater's noise has an SD of 1 at every age.
    """

    ages: Floats
    sd: Floats

    def __post_init__(self) -> None:
        shaped = self.ages.ndim == 1 and self.ages.shape == self.sd.shape and len(self.ages) > 1
        if not (shaped and np.all(np.diff(self.ages) > 0) and np.all(self.sd > 0)):
            raise InvalidInput("An SD curve needs rising ages, each with a positive SD.")

    @cached_property
    def _warped_grid(self) -> Floats:
        steps = np.diff(self.ages) * 2 / (self.sd[1:] + self.sd[:-1])
        return np.concatenate([[0.0], np.cumsum(steps)])

    def sd_at(self, ages: Floats) -> Floats:
        return np.interp(ages, self.ages, self.sd)

    def warp(self, ages: Floats) -> Floats:
        return np.interp(ages, self.ages, self._warped_grid)

    def unwarp(self, warped: Floats) -> Floats:
        """The inverse of `warp`, held to the ends of the grid."""
        return np.interp(warped, self._warped_grid, self.ages)

    def in_years(self, values: Floats, *, warped: bool) -> Floats:
        return self.unwarp(values) if warped else np.clip(values, self.ages[0], self.ages[-1])


@dataclass(frozen=True)
class ModelOptions:
    preset: Preset = "default"
    focus_age: float | None = None  # concentrate accuracy around this age
    focus_width: float = FOCUS_WIDTH
    combine: bool = True  # blend in models that each weight one part of the age range
    seed: int = 0

    def __post_init__(self) -> None:
        if self.preset not in get_args(Preset):
            raise InvalidInput("The preset must be default or paper.")
        if self.focus_age is not None and not 0 <= self.focus_age <= MAX_AGE:
            raise InvalidInput(f"The focus age must be from 0 to {MAX_AGE}.")
        if not 1 <= self.focus_width <= 50:
            raise InvalidInput("The focus width must be from 1 to 50 years.")

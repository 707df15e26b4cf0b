"""A division of the age axis into groups."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agelens.errors import InvalidInput
from agelens.terms import MAX_AGE

PAPER_BOUNDS = (3, 8, 13, 20, 37, 66)
MAX_GROUPS = 20


@dataclass(frozen=True)
class AgeGroups:
    """`bounds` are the ages at which the second and each later group start."""

    bounds: tuple[int, ...] = PAPER_BOUNDS

    def __post_init__(self) -> None:
        if not 1 <= len(self.bounds) < MAX_GROUPS:
            raise InvalidInput(f"Give between 1 and {MAX_GROUPS - 1} ages at which a group starts.")
        if not all(isinstance(age, int) and 1 <= age <= MAX_AGE for age in self.bounds):
            raise InvalidInput(f"A group starts at a whole age between 1 and {MAX_AGE}.")
        for earlier, later in pairwise(self.bounds):
            if later <= earlier:
                raise InvalidInput(f"The ages must rise, but {later} follows {earlier}.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read starting ages as typed, such as "13, 18, 65+". A leading 0 is implied."""
        words = re.findall(r"[^\s,;]+", text.strip().removesuffix("+"))
        for word in words:
            if not re.fullmatch(r"\d{1,3}", word):
                raise InvalidInput(
                    f"“{word[:20]}” is not a whole age. List the age at which each group starts, "
                    "such as 13, 18, 65."
                )
        starts = tuple(map(int, words))
        return cls(starts[1:] if starts[:1] == (0,) else starts)

    @property
    def labels(self) -> tuple[str, ...]:
        closed = (
            str(start) if end == start + 1 else f"{start}-{end - 1}"
            for start, end in pairwise((0, *self.bounds))
        )
        return (*closed, f"{self.bounds[-1]}+")

    def __len__(self) -> int:
        return len(self.bounds) + 1

    def assign(self, ages: ArrayLike) -> NDArray[np.intp]:
        """Each age's group, by completed years: 19.9 is in 13-19."""
        return np.searchsorted(self.bounds, np.asarray(ages), side="right")

"""What every strategy is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from agelens.learning.arrays import Floats, Ints
from agelens.learning.embedding import Embedding


@dataclass(frozen=True)
class Pool:
    features: Floats  # (n, d)
    planned: Ints  # (n,) the ratings that each face has, or is already queued for
    room: Ints | None = None  # (n,) how many more each may be given; None for no limit
    importance: Floats | None = None  # (n,) how much each face's error matters; None for equally

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding.fit(self.features)

    @cached_property
    def untouched(self) -> Ints:
        """The faces that can be picked for the first time."""
        fresh = self.planned == 0
        return np.flatnonzero(fresh if self.room is None else fresh & (self.room > 0))

    def embedded(self, rows: Ints) -> Floats:
        return self.embedding(self.features[rows])

    def after(self, picks: list["Pick"]) -> "Pool":
        added = np.zeros_like(self.planned)
        for pick in picks:
            added[pick.face] += pick.ratings
        room = None if self.room is None else self.room - added
        later = Pool(self.features, self.planned + added, room, self.importance)
        if "embedding" in vars(self):  # the features are the same, so spare a second PCA
            vars(later)["embedding"] = self.embedding
        return later


@dataclass(frozen=True)
class Pick:
    face: int  # a row of the pool
    reason: str  # a sentence for the researcher
    ratings: int = 1  # to add to those planned


class Strategy(Protocol):
    def __call__(self, pool: Pool, count: int, rng: np.random.Generator) -> list[Pick]:
        """`count` distinct untouched faces, or all if there are fewer. It needs no ratings."""

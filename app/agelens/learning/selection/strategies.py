"""The strategies by name."""

import numpy as np

from agelens.errors import InvalidInput
from agelens.learning.selection.clusters import representatives
from agelens.learning.selection.pool import Pick, Pool, Strategy
from agelens.learning.selection.variance import most_informative


def at_random(pool: Pool, count: int, rng: np.random.Generator) -> list[Pick]:
    return [Pick(int(face), "Drawn at random") for face in rng.permutation(pool.untouched)[:count]]


STRATEGIES: dict[str, Strategy] = {
    "variance": most_informative,
    "clusters": representatives,
    "random": at_random,
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InvalidInput(f"There is no strategy {name!r}. Choose from {', '.join(STRATEGIES)}.")
    return STRATEGIES[name]

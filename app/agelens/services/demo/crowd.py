"""Invented people to draw, and simulated raters who guess their ages as real crowds do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any

import numpy as np

from agelens.survey.curve import paper_sd
from agelens.terms import MAX_AGE, MIN_AGE

TREATMENT_YEARS = -3  # how much older the "after" photo of a pair looks
PULL_OF_PREVIOUS_FACE = 0.03
NOISE_PER_DECADE_APART = 0.06  # raters are better near their own age
REPEATS = 5


@dataclass(frozen=True)
class Portrait:
    name: str
    person: int
    real_age: int
    looks: float
    condition: str | None


@dataclass(frozen=True)
class SimulatedRater:
    name: str
    own_age: int
    bias: float
    noise: float
    habit: str  # honest, constant or random


def portraits(random: Random, persons: int) -> list[Portrait]:
    """Every third adult over 35 has a pair of photos, before and after a treatment."""
    made = []
    for person in range(1, persons + 1):
        real_age = round(1 + 81 * random.random() ** 1.2)
        looks = real_age * random.gauss(1, 0.06) + 0.05 * min(real_age, 40 - real_age)
        if real_age > 35 and person % 3 == 0:
            after = looks + random.gauss(TREATMENT_YEARS, 1)
            made.append(Portrait(f"p{person:03}-before.jpg", person, real_age, looks, "before"))
            made.append(Portrait(f"p{person:03}-after.jpg", person, real_age, after, "after"))
        else:
            made.append(Portrait(f"p{person:03}.jpg", person, real_age, looks, None))
    return made


def raters(random: Random, count: int) -> list[SimulatedRater]:
    """Two of them are careless, for the quality checks to catch."""
    habits = ["honest"] * (count - 2) + ["constant", "random"]
    random.shuffle(habits)
    return [
        SimulatedRater(
            name=f"simulated-{number:02}",
            own_age=random.randint(18, 75),
            bias=random.gauss(0, 1.2),
            noise=random.lognormvariate(-0.15, 0.2),
            habit=habit,
        )
        for number, habit in enumerate(habits, start=1)
    ]


def sitting(
    random: Random, rater: SimulatedRater, pool: Sequence[Portrait], length: int, start: datetime
) -> Iterator[dict[str, Any]]:
    """A rater's rows of a ratings table: one photo of each of `length` people, then repeats."""
    one_each = {each.person: each for each in random.sample(pool, len(pool))}
    shown = random.sample(list(one_each.values()), length)
    previous, clock = None, start
    for position, portrait in enumerate(shown + shown[:REPEATS], start=1):
        response_ms = round(
            (2600 if rater.habit == "honest" else 450) * random.lognormvariate(0, 0.35)
        )
        clock += timedelta(milliseconds=response_ms)
        yield {
            "image": portrait.name,
            "rater": rater.name,
            "age": _guess(random, rater, portrait, previous or portrait),
            "rated_at": clock.isoformat(),
            "response_ms": response_ms,
            "position": position,
            "previous_image": previous.name if previous else None,
            "repeat": position > length,
        }
        previous = portrait


def _guess(random: Random, rater: SimulatedRater, face: Portrait, previous: Portrait) -> int:
    if rater.habit == "constant":
        return 30
    if rater.habit == "random":
        return random.randint(1, 80)
    sd = float(paper_sd(np.array(face.looks)))
    # A lean of a year or two is for adults: nobody mistakes a toddler by that much.
    lean = (rater.bias + PULL_OF_PREVIOUS_FACE * (previous.looks - face.looks)) * min(sd / 5, 1)
    noise = rater.noise * (1 + NOISE_PER_DECADE_APART * abs(rater.own_age - face.real_age) / 10)
    return min(max(round(random.gauss(face.looks + lean, noise * sd)), MIN_AGE), MAX_AGE)

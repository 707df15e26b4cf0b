"""One replay: the real planner asks for ratings, and the real model is trained on what it got."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from agelens.learning.arrays import Bools, Floats, Ints
from agelens.learning.inputs import AgeScale, Labels, ModelOptions
from agelens.learning.selection.planner import PANEL, next_round
from agelens.learning.selection.pool import Pick, Pool
from agelens.learning.selection.strategies import STRATEGIES
from agelens.services.analysis.labels import fit_labels
from agelens.survey.arrays import moments

PAPER_RATERS = 30


@dataclass(frozen=True)
class Collection:
    """Faces with their ratings. `face`, `age` and `rater` are by rating."""

    features: Floats
    person: Ints
    face: Ints
    age: Floats
    rater: Ints  # -1 where unknown
    panel: Bools | None = None

    @cached_property
    def count(self) -> Ints:
        return np.bincount(self.face, minlength=len(self.features))

    @cached_property
    def mean_and_sd(self) -> tuple[Floats, Floats]:
        count, mean, squares = moments(self.face, self.age, len(self.features))
        return mean, np.sqrt(squares / np.maximum(count - 1, 1))

    def with_ratings(self, keep: Bools | Ints) -> "Collection":
        return replace(self, face=self.face[keep], age=self.age[keep], rater=self.rater[keep])

    def with_faces(self, keep: Bools) -> "Collection":
        kept = self.with_ratings(keep[self.face])
        face = (np.cumsum(keep) - 1)[kept.face]
        return Collection(self.features[keep], self.person[keep], face, kept.age, kept.rater)

    def draw(self, counts: Ints, rng: np.random.Generator) -> "Collection":
        """Up to counts[i] of face i's ratings, without replacement."""
        order = np.lexsort((rng.random(len(self.face)), self.face))
        face = self.face[order]
        turn = np.arange(len(face)) - np.searchsorted(face, face)
        return self.with_ratings(order[turn < counts[face]])

    def labels(self) -> tuple[Labels, AgeScale]:
        """As training gets them from a study: by the rater model, with the ratings' own curve."""
        found = fit_labels(self.face, self.age, self.rater, n_faces=len(self.features))
        labels = Labels(found.adjusted_age, found.n, self.person, self.panel, found.worth)
        return labels, AgeScale(found.curve.ages, found.curve.sd)


def options_of(design: str, seed: int) -> ModelOptions:
    return ModelOptions(preset="paper" if design == "paper" else "default", seed=seed)


def collect(source: Collection, design: str, budget: int, seed: int) -> Collection:
    """The ratings that the design buys with its budget. It chooses without seeing any."""
    if design == "all":
        return source
    rng = np.random.default_rng(seed)
    pool = Pool(source.features, np.zeros_like(source.count), source.count)
    if design == "learn":
        pool, panel = _learn(pool, budget, rng)
        return replace(source.draw(pool.planned, rng), panel=panel)
    strategy, raters = ("clusters", PAPER_RATERS) if design == "paper" else (design, 1)
    picks = STRATEGIES[strategy](pool, budget // raters, rng)
    planned = pool.after([Pick(pick.face, pick.reason, raters) for pick in picks]).planned
    return source.draw(planned, rng)


def _learn(pool: Pool, budget: int, rng: np.random.Generator) -> tuple[Pool, Bools]:
    panel = np.zeros(len(pool.planned), bool)
    while (spent := int(pool.planned.sum())) < budget:
        chosen = next_round(
            pool, budget=budget, unplanned=budget - spent, opening=not spent, rng=rng
        )
        if not any(chosen.values()):
            break
        panel[[pick.face for pick in chosen.get(PANEL, [])]] = True
        pool = pool.after([pick for picks in chosen.values() for pick in picks])
    return pool, panel

"""Choosing the classifier's settings by cross-validation that keeps each person in one fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from agelens.learning.age_groups.calibration import Calibration
from agelens.learning.age_groups.clustering import GroupTrees
from agelens.learning.age_groups.discriminant import FoldRidge, fisher_axes
from agelens.learning.age_groups.local_models import LocalModels, Scoring, log_similarities
from agelens.learning.arrays import Floats, Ints

N_FOLDS = 5
PENALTIES = (0.05, 0.2, 0.8)
ONE_CLUSTER = 1.0
CUTS = (ONE_CLUSTER, 0.08, 0.02)
SUBSPACE_SIZES = (1, 2)
WIDTHS = (3.0, 8.0)
CENTROID_WEIGHTS = (0.9, 0.6)
BEST = (1, 3, 10)


@dataclass(frozen=True)
class Space:
    """A discriminant: the classes that it separates, and their columns in the ridge's targets."""

    name: str
    classes: Ints
    columns: slice
    dimensions: int


@dataclass(frozen=True)
class Candidate:
    cut: float
    subspace_size: int
    scoring: Scoring


@dataclass(frozen=True)
class Outcome:
    penalty: float
    space: Space
    candidate: Candidate
    calibration: Calibration
    log_loss: float
    probabilities: Floats  # (n, groups), out of fold


def person_folds(person: Ints, group: Ints, rng: np.random.Generator) -> Ints:
    """People are dealt to the folds group by group, so that each fold has its share of each."""
    first_face = np.unique(person, return_index=True)[1]
    order = np.lexsort((rng.random(len(first_face)), group[first_face]))
    return np.argsort(order)[person] % N_FOLDS


def best_penalty(ridge: FoldRidge, space: Space) -> float:
    """The ridge's penalty under which held-out faces are best separated, by Wilks' criterion."""

    def separation(penalty: float) -> float:
        outputs = ridge.outputs(penalty)[:, space.columns]
        points = outputs @ fisher_axes(outputs, space.classes, space.dimensions)
        return float(points.var(axis=0).prod())

    return max(PENALTIES, key=separation)


def outcomes(
    ridge: FoldRidge,
    penalty: float,
    space: Space,
    group: Ints,
    fold: Ints,
    rng: np.random.Generator,
) -> Iterator[Outcome]:
    """Every candidate in one space, with discriminant, clusters and subspaces refitted per fold."""
    scores: dict[Candidate, Floats] = {}
    for held_out in np.unique(fold):
        test = fold == held_out
        outputs = ridge.outputs(penalty, unseen=held_out)[:, space.columns]
        points = outputs @ fisher_axes(outputs[~test], space.classes[~test], space.dimensions)
        present = np.unique(group[~test])
        for candidate, values in _scores(points[~test], group[~test], points[test], rng):
            # Column by column, as sums across a few groups are then several times faster.
            table = scores.setdefault(candidate, np.empty((len(group), group.max() + 1), order="F"))
            # A group whose people all fell in this fold is as unlikely as the least likely one.
            table[test] = values.min(axis=1, keepdims=True)
            table[np.ix_(test, present)] = values
    for candidate, table in scores.items():
        calibration = Calibration.fit(table, group)
        log_p = calibration.log_probabilities(table)
        log_loss = -float(log_p[np.arange(len(group)), group].mean())
        yield Outcome(penalty, space, candidate, calibration, log_loss, np.exp(log_p))


def _scores(
    points: Floats, group: Ints, unseen: Floats, rng: np.random.Generator
) -> Iterator[tuple[Candidate, Floats]]:
    """Each candidate's (n, groups) log scores of the `unseen` points."""
    trees = GroupTrees(points, group, rng)
    for cut in CUTS:
        cluster = trees.cut(cut)
        for size in SUBSPACE_SIZES:
            models = LocalModels.fit(points, group, cluster, size)
            distances = models.distances(unseen)
            for width, weight, best in product(WIDTHS, CENTROID_WEIGHTS, BEST):
                if cut == ONE_CLUSTER and best > 1:
                    continue
                scoring = Scoring(width, weight, best)
                similarity = log_similarities(*distances, scoring)
                yield Candidate(cut, size, scoring), models.log_scores(similarity, best)

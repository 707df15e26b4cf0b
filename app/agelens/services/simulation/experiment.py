"""Designs compared on held-out folds, whose truth is the mean of all of a face's ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from agelens.errors import NotEnoughData
from agelens.learning import metrics
from agelens.learning.arrays import Floats, Ints
from agelens.learning.fitting import fit_study
from agelens.learning.inputs import AgeScale
from agelens.learning.model import Prediction
from agelens.services.progress import Progress, silent
from agelens.services.simulation.jobs import Plan
from agelens.services.simulation.replay import Collection, collect, options_of


@dataclass(frozen=True)
class Experiment:
    source: Collection
    fold: Ints  # by face
    yardstick: AgeScale  # the w(age) that WMSE is scored with; no model sees it

    def splits(self) -> Iterator[tuple[Collection, Collection]]:
        """(pool, test) for each fold."""
        for fold in np.unique(self.fold):
            yield (
                self.source.with_faces(self.fold != fold),
                self.source.with_faces(self.fold == fold),
            )

    def scores(self, test: Collection, predicted: Prediction) -> Floats:
        """MAE, WMSE, epsilon-error, and the share of faces inside their interval."""
        truth, sd = test.mean_and_sd
        return np.array(
            [
                metrics.mae(truth, predicted.age),
                metrics.wmse(truth, predicted.age, self.yardstick.sd_at(truth)),
                metrics.epsilon_error(truth, predicted.age, sd),
                np.mean((predicted.low <= truth) & (truth <= predicted.high)),
            ]
        )


@dataclass(frozen=True)
class Outcome:
    """Means over folds and seeds. `wmse_sd` is between seeds, and None with only one."""

    design: str
    budget: int | None
    ratings: int
    faces: int
    mae: float
    wmse: float
    epsilon: float
    coverage: float
    wmse_sd: float | None


@dataclass(frozen=True)
class Comparison:
    n_faces: int
    n_ratings: int
    folds: int
    seeds: int
    outcomes: list[Outcome]
    skipped: list[str]  # a sentence for each design and budget too small to train on


def compare(experiment: Experiment, plan: Plan, *, progress: Progress = silent) -> Comparison:
    designs, budgets, seeds = plan.designs, sorted(plan.budgets), plan.seeds
    cases = list(
        dict.fromkeys((d, None if d == "all" else b) for d, b in product(designs, budgets))
    )
    outcomes, skipped = [], []
    for done, (design, budget) in enumerate(cases):
        name = design if budget is None else f"{design} with {budget:,} ratings"
        runs = []
        try:
            for seed in range(seeds):
                progress((done + seed / seeds) / len(cases), f"Replaying {name}")
                runs.append(_over_folds(experiment, design, budget or 0, seed))
        except NotEnoughData as error:
            skipped.append(f"Left out {name}, which gives too little to train on.")
            problem = error
            continue
        ratings, faces, mae, wmse, epsilon, coverage = np.mean(runs, axis=0).tolist()
        spread = float(np.std([run[3] for run in runs], ddof=1)) if seeds > 1 else None
        outcomes.append(
            Outcome(
                design, budget, round(ratings), round(faces), mae, wmse, epsilon, coverage, spread
            )
        )
    if not outcomes:
        raise NotEnoughData(f"No design gave enough to train on. {problem}")
    source, folds = experiment.source, len(np.unique(experiment.fold))
    return Comparison(len(source.features), len(source.age), folds, seeds, outcomes, skipped)


def _over_folds(experiment: Experiment, design: str, budget: int, seed: int) -> Floats:
    rows = []
    for pool, test in experiment.splits():
        bought = collect(pool, design, budget, seed)
        fit = fit_study(pool.features, *bought.labels(), options_of(design, seed))
        scores = experiment.scores(test, fit.model(pool.features).predict(test.features))
        rows.append(np.r_[len(bought.age), np.count_nonzero(bought.count), scores])
    return np.mean(rows, axis=0)

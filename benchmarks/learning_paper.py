"""The experiments of Ueki, Sugiyama and Ihara (2010), on the simulation's replay.

    python -m benchmarks.learning_paper [SEEDS]

Each variant changes one thing in the paper's design: 200 representatives in 10 principal
components, 30 ratings of each, weights from the SD curve, and σ, λ and μ by validation.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

from agelens.learning.fitting import pose
from agelens.learning.metrics import BRACKETS, bracket_of
from agelens.learning.regressor import ManifoldRegressor
from agelens.learning.selection.clusters import representatives
from agelens.learning.selection.pool import Pool
from agelens.learning.selection.strategies import at_random
from agelens.services.simulation.replay import PAPER_RATERS, options_of
from benchmarks import protocol

CHOICES = {
    "paper": (representatives, 200),
    "random faces": (at_random, 200),
    "PCA 4": (partial(representatives, dims=4), 200),
    "paper, 50 faces": (representatives, 50),
    "random, 50 faces": (at_random, 50),
}


def predictions(pool, test, seed: int):
    """The test faces' predicted ages, by variant."""
    for name, (strategy, count) in CHOICES.items():
        rng, empty = np.random.default_rng(seed), np.zeros_like(pool.count)
        picks = strategy(Pool(pool.features, empty), count, rng)
        wanted = PAPER_RATERS * np.bincount([pick.face for pick in picks], minlength=len(empty))
        regressor = ManifoldRegressor.paper()
        labels, scale = pool.draw(wanted, rng).labels()
        options = options_of("paper", seed)
        problem = pose(pool.features, labels, scale, options, regressor.max_unlabelled)
        fits = {name: problem.fit(regressor)}
        if name == "paper":
            fits["unweighted"] = replace(problem, weights=np.ones(count)).fit(regressor)
            fits["no manifold"] = problem.fit(regressor.set_params(mu=0.0))
        for variant, fit in fits.items():
            yield variant, fit.model(pool.features).predict(test.features).age


def measure(dataset: str, seeds: int) -> None:
    experiment, errors, truths = protocol.load(dataset), {}, []
    for pool, test in experiment.splits():
        truths.append(test.mean_and_sd[0])
        for seed in range(seeds):
            for variant, ages in predictions(pool, test, seed):
                errors.setdefault(variant, [[] for _ in range(seeds)])[seed] += list(
                    ages - truths[-1]
                )
    truth = np.concatenate(truths)
    bracket = bracket_of(truth)
    print(f"{dataset}: WMSE (SD between seeds), then MAE overall and at {', '.join(BRACKETS)}")
    for variant, error in errors.items():
        wmse = np.square(error / experiment.yardstick.sd_at(truth)).mean(axis=1)
        absolute = np.abs(error).mean(axis=0)
        by_age = " ".join(
            f"{v:5.2f}" for v in np.bincount(bracket, absolute) / np.bincount(bracket)
        )
        spread = wmse.std(ddof=1)
        print(f"  {variant:17} {wmse.mean():.3f} ({spread:.3f})  {absolute.mean():.2f}  {by_age}")


if __name__ == "__main__":
    for name in protocol.SMALL_BUDGETS:
        measure(name, seeds=int(sys.argv[1]) if sys.argv[1:] else 5)

"""The `learn` design with 650 ratings of omi, when a fifth of the raters are careless.

    python -m benchmarks.learning_crowd [SEEDS]

The ratings are dealt to simulated raters, 32 or 33 each. A tenth of the raters then answer at
random and a tenth with a constant. Screening and retraining alternate, as they do in a study.
The careless raters' ratings are paid for and not replaced.
"""

import sys
from dataclasses import replace

import numpy as np

from agelens.learning.fitting import fit_study
from agelens.learning.inputs import ModelOptions
from agelens.services.simulation.replay import collect
from agelens.survey.screening import screen
from benchmarks import protocol
from tests.support.crowds import HONEST, spoil

RATERS = 20
RETRAININGS = 2


def fitted(ratings):
    return fit_study(ratings.features, *ratings.labels(), ModelOptions())


def screened(ratings, fit):
    """The fit after automatic exclusion, and who was excluded."""
    for _ in range(RETRAININGS):
        predicted = np.full(len(ratings.features), np.nan)
        predicted[fit.problem.labels.rated] = fit.residuals.predicted
        careless = screen(ratings.face, ratings.age, ratings.rater, predicted=predicted).careless
        if not careless.any():
            break
        fit = fitted(ratings.with_ratings(~careless[ratings.rater]))
    return fit, careless


def one_run(experiment, pool, test, seed: int, rng):
    bought = collect(pool, "learn", 650, seed)
    # In turn over the faces in random order, so that nobody rates a face twice.
    order = np.argsort(rng.permutation(len(pool.features))[bought.face], kind="stable")
    clean = replace(bought.with_ratings(order), rater=np.arange(len(order)) % RATERS)
    crowd = spoil(rng, clean.face, clean.age, clean.rater)
    spoilt, honest = replace(clean, age=crowd.age), crowd.kind == HONEST

    left_in = fitted(spoilt)
    found, excluded = screened(spoilt, left_in)
    perfect = fitted(spoilt.with_ratings(honest[spoilt.rater]))
    fits = (screened(clean, fitted(clean))[0], found, perfect, left_in)
    models = (fit.model(pool.features) for fit in fits)
    wmse = [experiment.scores(test, model.predict(test.features))[1] for model in models]
    return [*wmse, excluded[~honest].mean(), excluded[honest].mean()]


def main(seeds: int) -> None:
    experiment, rng = protocol.load("omi"), np.random.default_rng(0)
    runs = [
        one_run(experiment, pool, test, seed, rng)
        for seed in range(seeds)
        for pool, test in experiment.splits()
    ]
    clean, *others, careless, honest = np.mean(runs, axis=0)
    print(f"WMSE with a clean crowd: {clean:.3f}")
    for name, wmse in zip(("automatic", "perfect", "no"), others, strict=True):
        print(f"  careless, {name} exclusion: {wmse:.3f} ({wmse / clean - 1:+.1%})")
    print(f"Excluded: {careless:.0%} of careless raters and {honest:.1%} of honest ones")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)

"""Accuracy for the ratings spent, and how honest the intervals and reported errors are.

    python -m benchmarks.learning [SEEDS]

Each of a data set's four folds is the test set in turn. Everything is at its default.
"""

import sys

import numpy as np

from agelens.learning.fitting import fit_study
from agelens.learning.metrics import BRACKETS, bracket_of, wmse
from agelens.learning.scoring import score
from agelens.services.simulation.replay import collect, options_of
from benchmarks import protocol

CASES = [
    ("omi", "learn", 650),
    ("appa-real", "learn", 750),
    ("omi", "learn", 6500),
    ("omi", "all", 0),
    ("appa-real", "all", 0),
    ("omi", "paper", 6500),
    ("appa-real", "paper", 7600),
]


def measure(dataset: str, design: str, budget: int, seeds: int) -> None:
    experiment = protocol.load(dataset)
    tested, reported, brackets, inside = [], [], [], []
    # With every rating there is nothing to draw, so each seed would give the same result.
    for seed in range(1 if design == "all" else seeds):
        for pool, test in experiment.splits():
            bought = collect(pool, design, budget, seed)
            labels, scale = bought.labels()
            fit = fit_study(pool.features, labels, scale, options_of(design, seed))
            predicted, truth = fit.model(pool.features).predict(test.features), test.mean_and_sd[0]
            scores, shown = experiment.scores(test, predicted), score(fit.residuals, seed)[0]
            tested.append([len(bought.age), len(labels.rated), *scores, predicted.unlike.mean()])
            own_wmse = wmse(truth, predicted.age, scale.sd_at(truth))
            holds = shown.mae_low <= scores[0] <= shown.mae_high
            reported.append(
                [
                    shown.raw_mae,
                    shown.mae,
                    shown.mae_low,
                    shown.mae_high,
                    holds,
                    shown.wmse,
                    own_wmse,
                ]
            )
            brackets += list(bracket_of(truth))
            inside += list((predicted.low <= truth) & (truth <= predicted.high))
    print(
        "{} {}: {:,.0f} ratings of {:.0f} faces, MAE {:.2f}, WMSE {:.3f}, epsilon {:.3f}, "
        "inside the interval {:.1%}, marked unlike {:.1%}".format(
            dataset, design, *np.mean(tested, axis=0)
        )
    )
    # The model's constants were chosen inside the first fold's pool, so only it is wholly unseen.
    print("  first fold alone: MAE {:.2f}, WMSE {:.3f}".format(*np.mean(tested[::4], axis=0)[2:4]))
    sizes = np.bincount(brackets)
    each = zip(
        BRACKETS, sizes * 4 // len(tested), np.bincount(brackets, inside) / sizes, strict=True
    )
    print("  inside by bracket:", ", ".join(f"{b} ({n} faces) {share:.0%}" for b, n, share in each))
    print(
        "  reported: raw MAE {:.2f}, corrected {:.2f} ({:.2f} to {:.2f}, right in {:.0%} "
        "of runs); WMSE {:.2f}, the fold's by the same curve {:.2f}".format(
            *np.mean(reported, axis=0)
        ),
        flush=True,
    )


if __name__ == "__main__":
    for case in CASES:
        measure(*case, seeds=int(sys.argv[1]) if sys.argv[1:] else 5)

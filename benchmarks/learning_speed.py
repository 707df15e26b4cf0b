"""The speed and memory of choosing, training and predicting on large pools.

    python -m benchmarks.learning_speed [reference|retrain|scale]

Pools are real DINOv2 vectors of omi's faces, mixed in pairs and jittered to make as many as
needed. Each case runs in a process of its own, so that its peak memory is its own.
"""

import resource
import runpy
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from agelens.learning.arrays import blocks
from agelens.learning.inputs import Labels
from agelens.learning.selection.clusters import representatives
from agelens.learning.selection.planner import next_round
from agelens.learning.selection.pool import Pool
from agelens.learning.training import train
from benchmarks import protocol
from benchmarks.common import SHARED


def make_pool(size: int):
    """Features, one simulated rating of each face, and the SD curve."""
    experiment, rng = protocol.load("omi"), np.random.default_rng(0)
    real, ages = experiment.source.features, experiment.source.mean_and_sd[0]
    first, second = rng.integers(len(real), size=(2, size))
    share = rng.beta(0.3, 0.3, size).astype(np.float32)
    features = np.empty((size, real.shape[1]), np.float32)
    jitter = 0.3 * real.std(axis=0)
    for rows in blocks(size):
        mixed = share[rows, None] * real[first[rows]] + (1 - share[rows, None]) * real[second[rows]]
        features[rows] = mixed + jitter * rng.standard_normal(mixed.shape, np.float32)
    looks = share * ages[first] + (1 - share) * ages[second]
    ratings = rng.normal(looks, experiment.yardstick.sd_at(looks)).clip(0, 110)
    return features, ratings, experiment.yardstick


def labels_of(ratings, rows) -> Labels:
    count = np.bincount(rows, minlength=len(ratings))
    return Labels(np.where(count > 0, ratings, np.nan), count)


def timed(work, *arguments) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    print(f"  {work.__name__}: {wall:.2f} s, {cpu:.2f} CPU-s, peak {peak:.2f} GB", flush=True)
    return wall, cpu


def select_tune_fit_predict(features, ratings, scale) -> None:
    pool = Pool(features, np.zeros(len(features), np.intp))
    picks = representatives(pool, 200, np.random.default_rng(0))
    train(features, labels_of(ratings, [pick.face for pick in picks]), scale)


def one_untuned_pass(reference, pool, ratings, scale) -> None:
    chosen = np.unique(reference["representatives"](pool, 200))
    unrated = np.setdiff1d(np.arange(len(pool)), chosen)
    basis = pool[np.concatenate([chosen, np.random.default_rng(0).choice(unrated, 5000, False)])]
    ages = ratings[chosen]
    alpha = reference["fit"](basis, ages, scale.sd_at(ages), sigma=2.0, lam=1e-6, mu=1.0)
    reference["kernel"](pool, basis, 2.0) @ alpha


def retrain_and_replan(features, ratings, scale) -> None:
    labels = labels_of(ratings, np.arange(5000))
    train(features, labels, scale)
    pool, rng = Pool(features, labels.count), np.random.default_rng(0)
    next_round(pool, budget=10_000, unplanned=5000, opening=False, rng=rng)


def against_reference(dims: int | None) -> None:
    features, ratings, scale = make_pool(27_000)
    features = np.ascontiguousarray(features[:, :dims])
    features -= features.mean(axis=0)
    features /= np.linalg.norm(features.std(axis=0))  # the scale that the reference's σ and γ suit
    reference = runpy.run_path(str(SHARED / "reference/ueki2010.py"))
    print(f"27,000 faces, 200 rated, {features.shape[1]:,} features")
    ours = timed(select_tune_fit_predict, features, ratings, scale)
    theirs = timed(one_untuned_pass, reference, features, ratings, scale)
    print(f"  {theirs[0] / ours[0]:.1f} times faster ({theirs[1] / ours[1]:.1f} by CPU time)")


def retrain(size: int) -> None:
    features, ratings, scale = make_pool(size)
    print(f"{size:,} faces ({features.nbytes / 2**30:.2f} GB of vectors); 200 rated, then 5,000")
    timed(select_tune_fit_predict, features, ratings, scale)
    timed(retrain_and_replan, features, ratings, scale)


CASES = {
    "reference": [(against_reference, None), (against_reference, 100)],
    "retrain": [(retrain, 27_000)],
    "scale": [(retrain, 270_000)],
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        for case, argument in CASES[name]:
            with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
                process.submit(case, argument).result()

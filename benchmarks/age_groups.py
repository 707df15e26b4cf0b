"""Age groups on UTKFace: python -m benchmarks.age_groups accuracy|gain|scale."""

import argparse
import resource
import time
import tracemalloc
from collections import Counter

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from agelens.learning.age_groups import tuning
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.classifier import LocalAgeGroupClassifier
from agelens.learning.age_groups.clustering import GroupTrees
from agelens.learning.age_groups.local_models import LocalModels, Scoring, log_similarities
from agelens.learning.age_groups.training import train_age_groups
from benchmarks.features import faces_table, load

GROUPS = AgeGroups()
KINDS = ("lbp", "dinov2")


def split(kind):
    """Features, ages, and which faces are for training."""
    rows = [row for row in faces_table("utkface") if row["split"]]
    ages = np.array([float(row["real_age"]) for row in rows])
    train = np.array([row["split"] == "train" for row in rows])
    return load("utkface", kind, split_only=True)[1], ages, train


def spread(shares):
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1):.1f}"


def calibration_error(probabilities, group):
    """The mean gap between confidence and accuracy, over five equal bins of confidence."""
    gap = probabilities.max(axis=1) - (probabilities.argmax(axis=1) == group)
    bins = np.array_split(gap[probabilities.max(axis=1).argsort()], 5)
    return np.mean([abs(each.mean()) for each in bins])


def accuracy(seeds):
    """Tuned on the training split and scored on the test split. A seed deals the folds."""
    for kind in KINDS:
        X, ages, train = split(kind)
        group = GROUPS.assign(ages)
        truth, results, chosen = group[~train], {"tuned": [], "local": [], "global": []}, Counter()
        for seed in range(seeds):
            classifier = LocalAgeGroupClassifier(random_state=seed)
            classifier.fit(X[train], group[train], ages=ages[train])
            chosen[classifier.kind_] += 1
            results["tuned"].append(classifier.predict_proba(X[~train]))
            for name, variant in classifier.variants_.items():
                results[name].append(
                    variant.scorer.probabilities(variant.scorer.project(X[~train]))
                )
        print(f"{kind}, {seeds} seeds, chosen: {dict(chosen)}")
        errors = {name: np.argmax(each, axis=2) - truth for name, each in results.items()}
        for name, error in errors.items():
            probabilities = np.array(results[name])
            gaps = [calibration_error(each, truth) for each in probabilities]
            print(
                f"  {name:6} exact {spread((error == 0).mean(axis=1))}"
                f"  within one {spread((abs(error) <= 1).mean(axis=1))}"
                f"  log loss {-np.log(probabilities[:, np.arange(len(truth)), truth]).mean():.3f}"
                f"  calibration error {spread(gaps)}"
            )
        gains = (errors["local"] == 0).mean(axis=1) - (errors["global"] == 0).mean(axis=1)
        print(f"  local - global {spread(gains)}")
        for index, label in enumerate(GROUPS.labels):
            print(f"  {label}: {np.mean(errors['tuned'][:, truth == index] == 0):.0%}", end="")
        print()


def gain(seeds):
    """Local against global in simpler spaces, cross-validated inside the training split."""
    for kind in KINDS:
        X, ages, train = split(kind)
        components = PCA(150, random_state=0).fit_transform(X[train]).astype(float)
        group = GROUPS.assign(ages[train])
        for space in ("PCA", "PCA, then linear Fisher"):
            runs = [_plain_run(components, group, space, seed) for seed in range(seeds)]
            for distances in runs[0]:
                one, several = np.array([run[distances] for run in runs]).T
                print(
                    f"{kind:6} {space:24} {distances:9} global {spread(one)}"
                    f"  local {spread(several)}  gain {spread(several - one)}"
                )


def _plain_run(components, group, space, seed):
    """For each use of the two distances: the best accuracy with one cluster, and with several."""
    weights = {"centroid": [1], "subspace": [0], "both": [0.9, 0.6]}
    rng = np.random.default_rng(seed)
    fold = tuning.person_folds(np.arange(len(group)), group, rng)
    hits = Counter()
    for test in (fold == each for each in range(tuning.N_FOLDS)):
        if space == "PCA":
            points, size = 0.7 * components[:, :40] / components[:, :40].std(), 10
        else:
            fisher = LinearDiscriminantAnalysis().fit(components[~test], group[~test])
            points, size = fisher.transform(components), 2
        trees = GroupTrees(points[~test], group[~test], rng)
        for cut in (tuning.ONE_CLUSTER, 0.04, 0.015):
            models = LocalModels.fit(points[~test], group[~test], trees.cut(cut), size)
            distances = models.distances(points[test])
            for name, choices in weights.items():
                for scoring in (Scoring(t, w, 10) for t in tuning.WIDTHS for w in choices):
                    scores = models.log_scores(log_similarities(*distances, scoring), scoring.best)
                    hits[name, cut, scoring] += np.sum(scores.argmax(axis=1) == group[test])

    def best(name, one_cluster):
        wanted = (name, one_cluster)
        return max(n for key, n in hits.items() if (key[0], key[1] == 1) == wanted) / len(group)

    return {name: (best(name, True), best(name, False)) for name in weights}


def scale(_seeds):
    """A whole training on all 13,500 faces' LBP features, then clustering ten times as many."""
    X = load("utkface", "lbp")[1]
    ages = np.array([float(row["real_age"]) for row in faces_table("utkface")])
    for n in (650, len(X)):
        wall, cpu = time.perf_counter(), time.process_time()
        result = train_age_groups(X[:n], ages[:n], GROUPS, face_ids=np.arange(n))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        scores = {name: f"{each.exact.value:.1%}" for name, each in result.report.accuracy.items()}
        print(f"{n} faces: {wall:.1f} s, {cpu:.1f} CPU-s, process peak {peak:.0f} MB, {scores}")
    rng = np.random.default_rng(0)
    for copies in (1, 10):
        points = np.tile(result.prediction.position, (copies, 1))
        points += rng.normal(scale=0.1, size=points.shape)
        group = np.tile(GROUPS.assign(ages), copies)
        tracemalloc.start()
        GroupTrees(points, group, rng).cut(min(tuning.CUTS))
        print(f"clustering {len(points)} points: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    parts = {each.__name__: each for each in (accuracy, gain, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.seeds)

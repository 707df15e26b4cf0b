"""Accuracy with each detector, against fixed central crops of the same pictures.

python -m benchmarks.alignment [omi|appa-real]

YuNet is included if the hub or AGELENS_YUNET_DIR has it.
"""

import csv
import sys
from collections import defaultdict

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from agelens.config import Config
from agelens.vision.cascade import Cascade
from agelens.vision.detect import load_detector
from benchmarks.common import DATA
from benchmarks.features import faces_table, load_with


def perceived_ages(dataset, names):
    ratings = defaultdict(list)
    with (DATA / dataset / "ratings.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            ratings[row["image"]].append(float(row["age"]))
    return np.array([np.mean(ratings[name]) for name in names])


def errors(features, ages, folds):
    """Absolute test errors of a plain kernel ridge, so that only the features differ."""
    ridge = KernelRidge(kernel="rbf", gamma=1 / (8 * features.shape[1]))
    tuned = GridSearchCV(ridge, {"alpha": [0.003, 0.01, 0.03]}, scoring="neg_mean_absolute_error")
    model = make_pipeline(StandardScaler(), tuned)
    roots = cross_val_predict(
        model, features.astype(float), np.sqrt(ages), cv=PredefinedSplit(folds)
    )
    return np.abs(roots**2 - ages)


def main(dataset="omi"):
    folds = [int(row["fold"]) for row in faces_table(dataset)]
    names, central = load_with(dataset, "dinov2", None)
    ages = perceived_ages(dataset, names)
    fixed = errors(central, ages, folds)
    print("| Crop | MAE | Against fixed crops (95%) |")
    print(f"| fixed | {fixed.mean():.2f} | |", flush=True)
    for detector in {each.name: each for each in (Cascade(), load_detector(Config()))}.values():
        aligned = errors(load_with(dataset, "dinov2", detector)[1], ages, folds)
        margin = 1.96 * np.std(aligned - fixed) / np.sqrt(len(ages))
        change = f"{np.mean(aligned - fixed):+.2f} ± {margin:.2f}"
        print(f"| {detector.name} | {aligned.mean():.2f} | {change} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""omi and appa-real as experiments: their own four folds, and their fixed w(age) for WMSE."""

import csv

import numpy as np

from agelens.learning.inputs import AgeScale
from agelens.services.simulation.experiment import Experiment
from agelens.services.simulation.replay import Collection
from benchmarks import features
from benchmarks.common import DATA

SMALL_BUDGETS = {"omi": 650, "appa-real": 750}


def load(dataset: str, kind: str = "dinov2") -> Experiment:
    names, vectors = features.load(dataset, kind)
    row = {name: index for index, name in enumerate(names)}
    with (DATA / dataset / "ratings.csv").open(newline="", encoding="utf-8") as file:
        ratings = list(csv.DictReader(file))
    face = np.array([row[rating["image"]] for rating in ratings])
    age = np.array([float(rating["age"]) for rating in ratings])
    source = Collection(vectors, np.arange(len(names)), face, age, np.full(len(face), -1))
    fold = np.array([int(entry["fold"]) for entry in features.faces_table(dataset)])
    yardstick = np.loadtxt(DATA / dataset / "sd.csv", delimiter=",", skiprows=1)
    return Experiment(source, fold, AgeScale(*yardstick.T))

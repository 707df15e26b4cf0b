"""Simulated crowds as arrays, and the shared human ratings in the same form."""

import csv
from dataclasses import dataclass

import numpy as np

from agelens.survey.curve import paper_sd

HONEST, RANDOM, CONSTANT = range(3)


@dataclass
class Crowd:
    face: np.ndarray
    age: np.ndarray
    rater: np.ndarray
    kind: np.ndarray  # by rater

    @property
    def arrays(self):
        return self.face, self.age, self.rater


def read_columns(path, *names):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [np.array([row[name] for row in rows]) for name in names]


def read_ratings(path, image="image", age="age"):
    """(names, face, age), with faces numbered in the order of their names."""
    images, ages = read_columns(path, image, age)
    names, face = np.unique(images, return_inverse=True)
    return names, face, ages.astype(float)


def deal(rng, n_faces, per_face, per_rater):
    """Each face to `per_face` raters, who take `per_rater` faces each."""
    face = np.concatenate([rng.permutation(n_faces) for _ in range(per_face)])
    return face, np.arange(len(face)) // per_rater


def guess(rng, looks, rater, bias_sd=0.0):
    """Whole-year guesses at faces that look `looks` (ratings,), with the paper's spread."""
    bias = rng.normal(0, bias_sd, rater.max() + 1)
    return np.rint(rng.normal(looks + bias[rater], paper_sd(looks))).clip(0, 110)


def replay(rng, source_face, source_age, face):
    """A human rating of each face, drawn without replacement while the face's ratings last."""
    n = np.bincount(source_face)
    shuffled = source_age[np.lexsort((rng.random(len(source_face)), source_face))]
    order = np.argsort(face, kind="stable")
    turn = np.empty_like(face)
    turn[order] = np.arange(len(face)) - np.searchsorted(face[order], face[order])
    return shuffled[(np.cumsum(n) - n)[face] + turn % n[face]]


def spoil(rng, face, age, rater, share=0.1):
    """Make `share` of the raters answer uniformly in 1 to 70, and as many with a constant."""
    n = rater.max() + 1
    each = round(share * n)
    kind = rng.permutation(np.repeat([RANDOM, CONSTANT, HONEST], [each, each, n - 2 * each]))
    age = np.where(kind[rater] == RANDOM, rng.integers(1, 71, len(age)), age)
    age = np.where(kind[rater] == CONSTANT, rng.integers(20, 51, n)[rater], age)
    return Crowd(face, age.astype(float), rater, kind)


def paired_study(rng, real_age, effect, *, n_raters=30, per_rater=None, rater_effect_sd=0.0):
    """Raters see one photo of each person, half in each condition. Face 2p + 1 is p's second."""
    n = len(real_age)
    per_rater = per_rater or n
    person = np.concatenate([rng.permutation(n)[:per_rater] for _ in range(n_raters)])
    rater = np.repeat(np.arange(n_raters), per_rater)
    second = (rng.permutation(n)[person] + rater) % 2
    change = rng.normal(effect, 1.5, n)[person] + rng.normal(0, rater_effect_sd, n_raters)[rater]
    looks = rng.normal(real_age, 3)[person] + second * change
    return 2 * person + second, guess(rng, looks, rater, bias_sd=2.5), rater

"""95% intervals that treat both the people shown and the raters as samples."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from agelens.survey.arrays import UNKNOWN, Floats, Ints, count_groups, group_sum, renumber


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Effect(Estimate):
    se: float
    df: float
    p: float  # two-sided, against no effect


def two_way_effect(
    value: float, influence: Floats, person: Ints, rater: Ints, *, from_biases: float = 0.0
) -> Effect:
    """A t interval for an estimate whose error is the sum of `influence` (ratings,).

    The variance is clustered by person and by rater (Cameron, Gelbach and Miller 2011):

        V = V(person) + max(0, V(rater) - V(person × rater)) + from_biases

    where `from_biases` is for rater biases that the caller took out of `influence`. The degrees
    of freedom are Satterthwaite's. A rating by an unknown rater is its own cluster.
    """
    named = rater != UNKNOWN
    by_person, n_persons = _clustered(influence, person)
    by_rater, n_raters = _clustered(influence[named], rater[named])
    cell = np.unique(person[named] * count_groups(rater) + rater[named], return_inverse=True)[1]
    of_raters = max(by_rater - _clustered(influence[named], cell)[0], 0) + from_biases

    variance = max(by_person + of_raters, 1e-18)
    shares = (by_person / variance) ** 2 / (n_persons - 1)
    shares += (of_raters / variance) ** 2 / max(n_raters - 1, 1)
    df = 1 / shares if shares > 1e-12 else n_persons - 1
    se = float(np.sqrt(variance))
    margin = float(stdtrit(df, 0.975)) * se
    p = float(2 * stdtr(df, -abs(value) / se))
    return Effect(float(value), float(value - margin), float(value + margin), se, float(df), p)


def _clustered(influence: Floats, cluster: Ints) -> tuple[float, int]:
    sums = group_sum(renumber(cluster), influence)
    return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1), len(sums)

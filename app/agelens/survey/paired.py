"""The difference in perceived age between two conditions, such as before and after."""

from dataclasses import dataclass

import numpy as np

from agelens.errors import NotEnoughData
from agelens.survey.arrays import UNKNOWN, Bools, Floats, Ints, group_sum, moments, ratio, renumber
from agelens.survey.intervals import Effect, two_way_effect
from agelens.survey.rater_model import fit_raters

LEAST_PERSONS = 3


@dataclass(frozen=True)
class Paired:
    difference: Effect  # second minus first, in years
    persons: Ints  # those rated in both conditions
    means: Floats  # (persons, 2) their plain mean rating in each
    counts: Ints  # (persons, 2)
    n_raters: int  # 0 when unknown: the interval then takes every rating to be by a new one


def paired_difference(person: Ints, second: Bools, age: Floats, rater: Ints) -> Paired:
    """The mean over persons of (mean rating in the second condition - in the first).

    All arrays are (ratings,). The interval adds three sources of error: how the change varies
    between persons; how it varies between raters; and raters' biases, as far as they do not
    cancel because a rater saw more of one condition than of the other.
    """
    both = (group_sum(person, second) > 0) & (group_sum(person, ~second) > 0)
    persons = np.flatnonzero(both)
    if len(persons) < LEAST_PERSONS:
        raise NotEnoughData(
            f"A paired difference needs {LEAST_PERSONS} persons rated in both conditions, and "
            f"there are {len(persons)}."
        )
    keep = both[person]
    person, second, age, rater = renumber(person[keep]), second[keep], age[keep], rater[keep]
    cell = 2 * person + second
    counts, means, _ = moments(cell, age)
    contrast = np.where(second, 1, -1) / (len(persons) * counts[cell])
    estimate = float(contrast @ age)

    # Biases are taken out and counted apart: left in, they would pass for differences between
    # persons, although in a balanced design they cancel.
    named = rater != UNKNOWN
    model = fit_raters(person, age - second * estimate, rater)
    unbiased = model.unbiased + second * estimate
    imbalance = group_sum(rater[named], contrast[named])

    levelled = moments(cell, unbiased)[1]
    change = levelled[1::2] - levelled[::2]
    of_person = (change - change.mean()) / (len(persons) * np.bincount(person))
    deviation = (unbiased - levelled[cell]) * np.sqrt(ratio(counts, counts - 1, 0.0))[cell]
    difference = two_way_effect(
        estimate,
        of_person[person] + contrast * deviation,
        person,
        rater,
        from_biases=model.bias_sd**2 * float(imbalance @ imbalance),
    )
    n_raters = len(np.unique(rater[named]))
    return Paired(difference, persons, means.reshape(-1, 2), counts.reshape(-1, 2), n_raters)

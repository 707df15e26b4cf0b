"""Finding raters whose answers have nothing to do with the faces."""

from dataclasses import dataclass

import numpy as np

from agelens.survey.arrays import (
    UNKNOWN,
    Bools,
    Floats,
    Ints,
    count_groups,
    group_sum,
    moments,
    ratio,
)
from agelens.survey.curve import AGES
from agelens.survey.rater_model import PRIOR_RATINGS
from agelens.survey.reference import Reference, leave_one_out

RATINGS_TO_FLAG = 10
RATINGS_TO_EXCLUDE = 20
CONSTANT_SHARE = 0.9
PASSES = 4

# Log odds of "random" over "honest": in all, and a rating, since over a long record any small
# misfit of the honest model adds up.
EVIDENCE = 5.0
EVIDENCE_A_RATING = 0.15

# Answers that follow the reference with this t statistic are not random, however noisy.
TRACKING = 3.0
CLEAR_SIGNAL = 4.0
WILD_FACTOR = 2.3

# The noise factors that an honest rater may have, each with its log prior odds.
HONEST_FACTORS = {0.7: -1.0, 1.0: 0.0, 1.4: -1.0, 2.0: -3.0}
SLIP_RATE = 0.03


@dataclass(frozen=True)
class Screening:
    """Arrays (raters,), but for `reference`. Figures are NaN where no rating could be compared."""

    n: Ints
    n_compared: Ints
    bias: Floats  # years; positive guesses older
    noise: Floats  # 1 is the typical rater
    miss: Floats  # mean distance from the reference, in years
    usual_answer: Floats
    usual_share: Floats
    constant: Bools
    random: Bools
    reference: Reference

    @property
    def careless(self) -> Bools:
        """Shown by enough ratings to answer at random or with a constant."""
        return (self.constant | self.random) & (self.n >= RATINGS_TO_EXCLUDE)


def screen(
    face: Ints,
    age: Floats,
    rater: Ints,
    *,
    predicted: Floats | None = None,
    trusted: Bools | None = None,
    n_raters: int = 0,
) -> Screening:
    """Judge every rater against the others and against out-of-fold predictions (faces,).

    Ratings that are not `trusted` (ratings,) are judged, but never used to judge another. Each
    pass leaves out those whom the last suspected, as they widen the curve that hides them.
    """
    anonymous = max(n_raters, count_groups(rater))
    who = np.where(rater == UNKNOWN, anonymous, rater)
    size = anonymous + 1
    named = np.arange(size) < anonymous
    trusted = np.ones(len(age), dtype=bool) if trusted is None else trusted
    n = np.bincount(who, minlength=size)

    usual_answer, usual_share = _usual_answers(who, age, size)
    constant = named & (n >= RATINGS_TO_FLAG) & (usual_share >= CONSTANT_SHARE)
    constant &= _agreement(face, age, who, size) < 0.5
    trusted = trusted & ~constant[who]

    witnesses = trusted
    for _ in range(PASSES):
        reference = leave_one_out(face, age, rater, witnesses, predicted)
        evidence, decisive = _evidence_of_random(who, age, reference, size)
        unsuspected = trusted & ~(named & (evidence > 0))[who]
        if np.sum(unsuspected != witnesses) <= 0.002 * len(age):
            break
        witnesses = unsuspected

    n_compared = np.bincount(who[reference.known], minlength=size)
    random = ~constant & decisive & (n_compared >= RATINGS_TO_FLAG)
    random &= evidence > np.maximum(EVIDENCE, EVIDENCE_A_RATING * n_compared)
    bias, noise, miss = _bias_noise_and_miss(who, age, reference, n_compared)
    return Screening(
        n=n[named],
        n_compared=n_compared[named],
        bias=bias[named],
        noise=noise[named],
        miss=miss[named],
        usual_answer=usual_answer[named],
        usual_share=usual_share[named],
        constant=constant[named],
        random=random[named],
        reference=reference,
    )


def _usual_answers(who: Ints, age: Floats, size: int) -> tuple[Floats, Floats]:
    """Each rater's commonest answer, to the year, and its share of their answers."""
    cells, counts = np.unique(who * len(AGES) + np.rint(age).astype(np.int64), return_counts=True)
    owner, answer = np.divmod(cells, len(AGES))
    most = np.zeros(size, dtype=np.int64)
    np.maximum.at(most, owner, counts)
    usual = np.full(size, np.nan)
    commonest = counts == most[owner]
    usual[owner[commonest]] = answer[commonest]
    return usual, ratio(most, np.bincount(who, minlength=size))


def _agreement(face: Ints, age: Floats, who: Ints, size: int) -> Floats:
    """The share of a rater's answers within a year of other people's: newborns do all look 0.

    Where no one else rated the face, the others' answers to all faces stand in.
    """
    n, mean, _ = moments(face, age)
    same_face = ratio(n[face] * mean[face] - age, n[face] - 1)
    own_n = np.bincount(who, minlength=size)
    everyone_else = [
        ratio(values.sum() - group_sum(who, values, size), len(age) - own_n)[who]
        for values in (age, age**2)
    ]
    any_face = np.sqrt(np.abs(everyone_else[1] - 2 * age * everyone_else[0] + age**2))
    distance = np.where(n[face] > 1, np.abs(same_face - age), any_face)
    return ratio(group_sum(who, distance <= 1, size), own_n)


def _evidence_of_random(
    who: Ints, age: Floats, reference: Reference, size: int
) -> tuple[Floats, Bools]:
    """Log odds that each rater ignores the face, and whether the data can settle that.

    Honest: normal about the reference plus the rater's own offset, with an occasional slip.
    Random: normal about the rater's own mean, with the rater's own spread.
    """
    known = reference.known
    who, age, expected = who[known], age[known], reference.age[known]
    noise_variance, variance = reference.noise_variance[known], reference.variance[known]
    n, own_mean, own_squares = moments(who, age, size)

    weight = 1 / (noise_variance + variance)
    offset = ratio(group_sum(who, weight * (age - expected), size), group_sum(who, weight, size))
    # Once more, discounting slips, which would otherwise drag a short record's offset.
    weight = weight / (4 + weight * (age - expected - offset[who]) ** 2)
    offset = ratio(group_sum(who, weight * (age - expected), size), group_sum(who, weight, size))
    error = age - expected - offset[who]
    honest = np.full(size, -np.inf)
    for factor, log_prior in HONEST_FACTORS.items():
        density = _normal(error, factor**2 * noise_variance + variance)
        with_slips = (1 - SLIP_RATE) * density + SLIP_RATE / len(AGES)
        honest = np.maximum(honest, group_sum(who, np.log(with_slips), size) + log_prior)

    # A narrow spread is no evidence by itself: the faces may all look much the same age.
    narrowest = min(HONEST_FACTORS) ** 2 * group_sum(who, noise_variance, size)
    own_variance = ratio(np.maximum(own_squares, narrowest), n, 1.0)
    random = -(n * np.log(2 * np.pi * own_variance) + own_squares / own_variance) / 2

    _, expected_mean, expected_squares = moments(who, expected, size)
    products = group_sum(who, (age - own_mean[who]) * (expected - expected_mean[who]), size)
    r = ratio(products, np.sqrt(own_squares * expected_squares), 0.0)
    tracks = r * np.sqrt(np.maximum(n - 2, 0)) > TRACKING * np.sqrt(np.abs(1 - r**2))

    # Failing to track shows nothing where a typical rater would fail too, unless the answers
    # also scatter more than an honest rater's can.
    honest_variance = ratio(group_sum(who, noise_variance + variance, size), n, 1.0)
    could_track = expected_squares > CLEAR_SIGNAL**2 * honest_variance
    scatters = own_variance > WILD_FACTOR**2 * honest_variance
    return np.where(tracks, -np.inf, random - honest), could_track | scatters


def _normal(error: Floats, variance: Floats) -> Floats:
    return np.exp(-(error**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def _bias_noise_and_miss(
    who: Ints, age: Floats, reference: Reference, n_compared: Ints
) -> tuple[Floats, Floats, Floats]:
    """The rater model's two figures, taken against the reference, so that all raters have them."""
    size = len(n_compared)
    error = age - reference.age
    weight = reference.known / (reference.noise_variance + reference.variance)
    information = group_sum(who, weight, size) + reference.bias_sd**-2
    bias = group_sum(who, weight * error, size) / information

    # A rating tells of its rater's noise by the square of that noise's share of its variance.
    telling = (weight * reference.noise_variance) ** 2
    relative = ((error - bias[who]) ** 2 - reference.variance) / reference.noise_variance
    squares = np.maximum(group_sum(who, telling * relative, size), 0)
    noise = np.sqrt((PRIOR_RATINGS + squares) / (PRIOR_RATINGS + group_sum(who, telling, size)))

    miss = ratio(group_sum(who, reference.known * np.abs(error), size), n_compared)
    compared = n_compared > 0
    return np.where(compared, bias, np.nan), np.where(compared, noise, np.nan), miss

"""What each rating should have been, going by everyone else and by the model."""

from dataclasses import dataclass

import numpy as np

from agelens.survey.arrays import Bools, Floats, Ints, count_groups, group_sum
from agelens.survey.curve import SdCurve, fit_curve
from agelens.survey.rater_model import RaterModel, fit_raters

_MEDIAN_OF_CHI_SQUARE = 0.455


@dataclass(frozen=True)
class Reference:
    """Arrays (ratings,). A face's age as estimated without the rating in question."""

    known: Bools  # whether another rating or a prediction lies behind it
    age: Floats
    variance: Floats  # of that estimate
    noise_variance: Floats  # of a typical rater at that age
    bias_sd: float


def leave_one_out(
    face: Ints, age: Floats, rater: Ints, trusted: Bools, predicted: Floats | None
) -> Reference:
    """The normal posterior of each face's age, given the other trusted ratings.

    The prior is the face's out-of-fold prediction (faces,), or the collection's mean where that
    is NaN. Shrinking towards it matters: among faces of much the same age, one other person's
    guess is a worse forecast than the mean, and honest raters would look random against it.
    """
    if not trusted.any():
        return Reference(trusted, age, np.ones_like(age), np.ones_like(age), 1.0)
    n_faces = count_groups(face)
    curve = fit_curve(face[trusted], age[trusted], resamples=0)
    model = fit_raters(face[trusted], age[trusted], rater[trusted], curve, n_faces=n_faces)

    precision, weighted = np.zeros_like(age), np.zeros_like(age)
    precision[trusted] = model.precision
    weighted[trusted] = model.precision * model.unbiased
    others_precision = np.maximum(group_sum(face, precision)[face] - precision, 0)
    others_weighted = group_sum(face, weighted)[face] - weighted
    witnesses = group_sum(face, trusted)
    # Until trusted raters are seen to agree with each other, one's word is as good as another's.
    known = (witnesses[face] > trusted) & (np.sum(witnesses > 1) >= 5)

    centre, spread = _spread_of_faces(face[trusted], model, curve)
    prior, prior_variance = np.full_like(age, centre), np.full_like(age, spread)
    if predicted is not None:
        forecast = predicted[face]
        has_forecast = np.isfinite(forecast)
        if np.sum(has_forecast & trusted) >= 10:
            prior[has_forecast], prior_variance[has_forecast] = _calibrate(
                forecast[has_forecast], age[has_forecast], trusted[has_forecast], curve
            )
            known |= has_forecast

    variance = 1 / (others_precision + 1 / prior_variance)
    estimate = (others_weighted + prior / prior_variance) * variance
    noise_variance = (model.typical_noise * curve(estimate)) ** 2
    return Reference(known, estimate, variance, noise_variance, model.bias_sd)


def _spread_of_faces(face: Ints, model: RaterModel, curve: SdCurve) -> tuple[float, float]:
    """The mean and variance of the faces' ages: the covariance of two ratings of one face."""
    weight = model.precision * curve(model.age)[face] ** 2
    centre = np.average(model.unbiased, weights=weight)
    deviation = weight * (model.unbiased - centre)
    products = np.sum(group_sum(face, deviation) ** 2) - deviation @ deviation
    pairs = np.sum(group_sum(face, weight) ** 2) - weight @ weight
    return float(centre), max(float(products) / max(float(pairs), 1e-9), 0.25)


def _calibrate(
    forecast: Floats, age: Floats, trusted: Bools, curve: SdCurve
) -> tuple[Floats, Floats]:
    """Predictions shrunk by as much as the ratings bear out, and the variance of their errors."""
    x, y = forecast[trusted], age[trusted]
    slope = np.clip(np.mean((x - x.mean()) * y) / (x.var() + 1e-9), 0, 1)
    mean = y.mean() + slope * (forecast - x.mean())
    w2 = curve(mean) ** 2
    # Of the squared misses, one w² is the rater's own noise and the rest is the model's.
    miss = np.median(((age - mean) ** 2 / w2)[trusted]) / _MEDIAN_OF_CHI_SQUARE
    return mean, max(miss - 1, 0.25) * w2

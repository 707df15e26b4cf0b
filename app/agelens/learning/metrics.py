"""Scores of predictions against known perceived ages."""

import numpy as np

from agelens.learning.arrays import Floats, Ints

BRACKETS = ("0-12", "13-19", "20-34", "35-49", "50+")
_BRACKET_STARTS = (12.5, 19.5, 34.5, 49.5)  # the brackets are of rounded ages


def bracket_of(ages: Floats) -> Ints:
    """Indices into BRACKETS."""
    return np.searchsorted(_BRACKET_STARTS, ages, side="right")


def mae(truth: Floats, predicted: Floats) -> float:
    return float(np.mean(np.abs(truth - predicted)))


def wmse(truth: Floats, predicted: Floats, sd: Floats) -> float:
    """The mean of (y - f)² / w(y)², where `sd` holds w(truth). One human rater scores about 1."""
    return float(np.mean(np.square((truth - predicted) / sd)))


def epsilon_error(truth: Floats, predicted: Floats, sd: Floats) -> float:
    """The mean of 1 - exp(-(f - y)² / 2s²), where s is each face's own SD, floored at 0.5."""
    return float(np.mean(-np.expm1(-0.5 * np.square((truth - predicted) / np.maximum(sd, 0.5)))))

"""How much each rated face counts."""

import numpy as np

from agelens.learning.arrays import Floats, Ints

MODEL_ERROR = 0.15  # the variance, on the warped axis, of what features cannot tell about a face
FOCUS_WIDTH = 5.0  # in years: the SD of the focus's bell
FOCUS_STRENGTH = 5.0  # the weight of a face at the focus, against one far from it


def precision(count: Floats | Ints, extra_variance: Floats | float = 0.0) -> Floats:
    """1 / (1/n + model error): the weight of a mean of n ratings on the warped axis."""
    return count / (1 + count * (MODEL_ERROR + extra_variance))


def focus_profile(ages: Floats, centre: float, width: float = FOCUS_WIDTH) -> Floats:
    """Multipliers with a mean of 1 that make faces near `centre` count for most."""
    profile = 1 + (FOCUS_STRENGTH - 1) * np.exp(-0.5 * np.square((ages - centre) / width))
    return profile / profile.mean()

"""Each face's perceived age: the plain mean of its ratings, with its SD and interval."""

from dataclasses import dataclass

import numpy as np

from agelens.survey.arrays import Floats, Ints, moments, ratio
from agelens.survey.curve import AGES, FACE_DF, SdCurve

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Consensus:
    """Arrays (faces,). All but `n` are NaN for an unrated face, and `sd` also for one rating."""

    n: Ints
    mean: Floats
    sd: Floats
    ci_low: Floats
    ci_high: Floats


def aggregate(face: Ints, age: Floats, curve: SdCurve, *, n_faces: int = 0) -> Consensus:
    """The sample mean and SD of each face, and the 95% interval of that mean."""
    n, mean, squares = moments(face, age, n_faces)
    rated = np.maximum(n, 1)
    margin = margin_of_mean(shrunk_variance(rated, squares, curve(mean)), rated)
    sd = np.sqrt(ratio(squares, n - 1))
    return Consensus(n, mean, sd, np.maximum(mean - margin, 0), np.minimum(mean + margin, AGES[-1]))


def shrunk_variance(n: Ints, squares: Floats, typical_sd: Floats) -> Floats:
    """(ν w² + Σ (x - mean)²) / (ν + n - 1): a face's own variance, pulled towards the curve's.

    A few ratings that happen to agree then cannot give a narrow interval.
    """
    return (FACE_DF * typical_sd**2 + squares) / (FACE_DF + n - 1)


def margin_of_mean(variance: Floats, n: Ints) -> Floats:
    """Half the 95% interval: t sqrt(variance / n), on ν + n - 1 degrees of freedom."""
    df = FACE_DF + n - 1.0
    # Fisher's series for Student's t is good to 0.0002 from 10 degrees of freedom, and keeps
    # SciPy out of the process that saves ratings.
    t = Z95 + (2.37227 + (2.82250 + 2.55585 / df) / df) / df
    return t * np.sqrt(variance / n)

"""How far ratings can be relied on: intraclass correlations, alpha and test-retest."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from agelens.errors import NotEnoughData
from agelens.survey.arrays import Floats, Ints, moments
from agelens.survey.components import Components, variance_components
from agelens.survey.consensus import Z95
from agelens.survey.intervals import Effect, Estimate, two_way_effect

LEAST_REPEATS = 10
PANEL_SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300)


@dataclass(frozen=True)
class Icc(Estimate):
    name: str  # as McGraw and Wong (1996) write it
    description: str


@dataclass(frozen=True)
class Panel:
    """What the mean of this many new raters achieves."""

    raters: int
    margin: float  # ± years, 95%
    icc: float


@dataclass(frozen=True)
class Retest:
    n_repeats: int
    n_raters: int
    icc: Icc
    within_sd: float  # years: of one rater's answers to one face
    mean_absolute_difference: float
    shift: Effect  # second answer minus first


def intraclass_correlations(parts: Components) -> list[Icc]:
    """Each form for one rater and for k, the harmonic mean number of ratings a face."""
    if parts.rater is None:
        forms = [("1", "one-way random effects, absolute agreement", _within_raters(parts))]
    else:
        forms = [
            ("A", "two-way random effects, absolute agreement", _agreement(parts, parts.rater)),
            ("C", "two-way, consistency", _within_raters(parts)),
        ]
    found = []
    for letter, description, single in forms:
        pooled = [_spearman_brown(value, parts.harmonic_ratings) for value in single]
        found += [
            Icc(single[0], single[1], single[2], f"ICC({letter},1)", f"{description}, one rater"),
            Icc(pooled[0], pooled[1], pooled[2], f"ICC({letter},k)", f"{description}, mean of k"),
        ]
    return found


def _within_raters(parts: Components) -> list[float]:
    return _bounds(parts, parts.residual_df, of_rater=0.0)


def _agreement(parts: Components, of_rater: float) -> list[float]:
    """McGraw and Wong's case 2A, with the design's multipliers in place of their k and n."""
    k, n = parts.per_face, parts.per_rater
    odds = max(parts.face, 0) / max(of_rater + parts.residual, 1e-12)
    from_raters = k * odds / n * (parts.residual + n * of_rater)
    from_residual = (1 + k * odds * (n - 1) / n) * parts.residual
    df = (from_raters + from_residual) ** 2 / (
        from_raters**2 / parts.rater_df + from_residual**2 / parts.residual_df
    )
    return _bounds(parts, df, of_rater)


def _bounds(parts: Components, error_df: float, of_rater: float) -> list[float]:
    """The ICC, then its limits: the faces' mean square is divided by each quantile of F."""
    mean_square = parts.residual + parts.per_face * parts.face
    quantiles = np.array([1, *fdtri(parts.face_df, error_df, [0.975, 0.025])])
    of_face = (mean_square / quantiles - parts.residual) / parts.per_face
    total = np.maximum(of_face + of_rater + parts.residual, 1e-12)
    return np.clip(of_face / total, -1, 1).tolist()


def _spearman_brown(icc: float, k: float) -> float:
    return max(k * icc / max(1 + (k - 1) * icc, 1e-12), -1.0)


def rater_sd(parts: Components) -> float:
    """In years: how far one new rater's guess lies from the face's perceived age."""
    return float(np.sqrt(max(parts.rater or 0, 0) + parts.residual))


def panels(parts: Components) -> list[Panel]:
    sd, of_face = rater_sd(parts), max(parts.face, 0)
    return [Panel(k, Z95 * sd / k**0.5, of_face / (of_face + sd**2 / k)) for k in PANEL_SIZES]


def raters_for_margin(sd: float, margin: float) -> int:
    """How many raters of this SD put 95% of means within ± `margin` years."""
    return max(int(np.ceil((Z95 * sd / margin) ** 2)), 1)


def krippendorff_alpha(face: Ints, age: Floats) -> float:
    """1 - observed / expected disagreement, with squared differences (the interval metric)."""
    n, _, squares = moments(face, age)
    pairable = age[n[face] > 1]
    if np.sum(n > 1) < 2 or np.ptp(pairable) == 0:
        raise NotEnoughData("Alpha needs two faces with two ratings each, not all the same.")
    observed = np.sum(squares * n / np.maximum(n - 1, 1)) / len(pairable)
    return float(1 - observed / pairable.var(ddof=1))


def retest(face: Ints, rater: Ints, first: Floats, second: Floats) -> Retest:
    """Consistency from repeat showings. All four arrays are (repeats,)."""
    if len(first) < LEAST_REPEATS or len(np.unique(face)) < 2:
        raise NotEnoughData(
            f"Test-retest needs {LEAST_REPEATS} repeat showings of various faces, and there are "
            f"{len(first)}. Switch on repeats in the study's settings."
        )
    pair = np.arange(len(first))
    parts = variance_components(
        np.tile(pair, 2), np.concatenate([first, second]), np.repeat([0, 1], len(pair))
    )
    change = second - first
    return Retest(
        n_repeats=len(first),
        n_raters=len(np.unique(rater)),
        icc=intraclass_correlations(parts)[0],
        within_sd=float(np.sqrt(np.mean(change**2) / 2)),
        mean_absolute_difference=float(np.abs(change).mean()),
        shift=two_way_effect(change.mean(), (change - change.mean()) / len(pair), face, rater),
    )

"""The stored results on reliability and on effects. Each raises NotEnoughData on thin data."""

import re
from dataclasses import asdict
from itertools import combinations, islice
from typing import Any

import numpy as np

from agelens.errors import NotEnoughData
from agelens.services.analysis.snapshot import REPEAT, Snapshot, positions
from agelens.survey import context, reliability
from agelens.survey.age_gap import age_gap
from agelens.survey.arrays import UNKNOWN
from agelens.survey.components import variance_components
from agelens.survey.curve import SdCurve
from agelens.survey.paired import paired_difference

MOST_COMPARISONS = 15
MARGINS = (0.5, 1, 2, 3)

# Conditions with such names come first, so that a difference reads "after minus before".
_BASELINE = re.compile(
    r"(before|pre|baseline|control|placebo|neutral|original|untreated)(\b|_)", re.I
)


def reliabilities(snapshot: Snapshot, curve: SdCurve) -> dict[str, Any]:
    counted = snapshot.counted
    parts = variance_components(counted.face, counted.age, counted.rater)
    sd = reliability.rater_sd(parts)
    variances = {"face": parts.face, "rater": parts.rater, "residual": parts.residual}
    variances_found = {name: max(v, 0.0) for name, v in variances.items() if v is not None}
    return {
        "method": parts.method,
        "n_ratings": parts.n_ratings,
        "n_faces": parts.n_faces,
        "n_raters": parts.n_raters,
        "k": parts.harmonic_ratings,
        "components": [
            {
                "source": name,
                "variance": v,
                "sd": v**0.5,
                "share": v / sum(variances_found.values()),
            }
            for name, v in variances_found.items()
        ],
        "icc": [asdict(icc) for icc in reliability.intraclass_correlations(parts)],
        "alpha": reliability.krippendorff_alpha(counted.face, counted.age),
        "rater_sd": sd,
        "panels": [asdict(panel) for panel in reliability.panels(parts)],
        "needed": [{"margin": m, "raters": reliability.raters_for_margin(sd, m)} for m in MARGINS],
        "needed_by_age": [reliability.raters_for_margin(each, 1) for each in curve.sd],
    }


def retest(snapshot: Snapshot) -> dict[str, Any]:
    ratings, first = snapshot.ratings, snapshot.counted
    again = ratings[(ratings.kind == REPEAT) & ratings.left_out_as(None) & (ratings.rater >= 0)]
    stride = len(snapshot.raters) + 1
    earlier = positions(first.face * stride + first.rater, again.face * stride + again.rater)
    again, earlier = again[earlier != UNKNOWN], earlier[earlier != UNKNOWN]
    return asdict(reliability.retest(again.face, again.rater, first.age[earlier], again.age))


def gap(snapshot: Snapshot) -> dict[str, Any]:
    counted = snapshot.counted
    return asdict(
        age_gap(counted.face, counted.age, counted.rater, snapshot.real_age, snapshot.person)
    )


def own_age(snapshot: Snapshot) -> dict[str, Any]:
    counted = snapshot.counted
    ages = np.array([rater.own_age for rater in snapshot.raters], dtype=np.float64)
    return asdict(
        context.own_age_bias(counted.face, counted.age, counted.rater, ages, snapshot.real_age)
    )


def previous_face(snapshot: Snapshot) -> dict[str, Any]:
    counted = snapshot.counted
    return asdict(
        context.previous_face_pull(counted.face, counted.age, counted.rater, counted.previous)
    )


def paired(snapshot: Snapshot) -> dict[str, Any]:
    conditions = sorted(
        {face.condition for face in snapshot.faces if face.person and face.condition},
        key=_baseline_then_natural,
    )
    problem = NotEnoughData(
        "A paired difference needs photos of the same persons in two conditions. Import a "
        "metadata table with person and condition columns."
    )
    number = {condition: index for index, condition in enumerate(conditions)}
    of_face = [
        number.get(face.condition, UNKNOWN) if face.person else UNKNOWN for face in snapshot.faces
    ]
    counted = snapshot.counted
    condition = np.array(of_face, dtype=np.int64)[counted.face]
    names = dict(zip(snapshot.person.tolist(), (f.person for f in snapshot.faces), strict=True))

    comparisons = []
    # With many conditions, those against the first come first and fill the allowance.
    for first, second in islice(combinations(range(len(conditions)), 2), MOST_COMPARISONS):
        rows = (condition == first) | (condition == second)
        person, is_second = snapshot.person[counted.face[rows]], condition[rows] == second
        try:
            found = paired_difference(person, is_second, counted.age[rows], counted.rater[rows])
        except NotEnoughData as error:
            problem = error
            continue
        comparisons.append(
            {
                "first": conditions[first],
                "second": conditions[second],
                "difference": asdict(found.difference),
                "n_persons": len(found.persons),
                "n_raters": found.n_raters,
                "n_ratings": int(found.counts.sum()),
                "persons": [names[each] for each in found.persons.tolist()],
                "means": found.means.round(3).tolist(),
                "counts": found.counts.tolist(),
            }
        )
    if not comparisons:
        raise problem
    return {"conditions": conditions[: MOST_COMPARISONS + 1], "comparisons": comparisons}


def _baseline_then_natural(condition: str) -> tuple[bool, str, str]:
    """Week 2 sorts before week 10."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), condition.casefold())
    return not _BASELINE.match(condition), padded, condition

"""Everything that an analysis stores, worked out from one snapshot without the database."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from agelens.errors import NotEnoughData
from agelens.services.analysis import findings, variance
from agelens.services.analysis.flags import Verdicts
from agelens.services.analysis.labels import FaceLabels, fit_labels
from agelens.services.analysis.snapshot import MAIN, REASONS, Snapshot
from agelens.services.progress import Progress
from agelens.survey.arrays import UNKNOWN, Floats, Ints, with_none
from agelens.survey.consensus import aggregate
from agelens.survey.curve import AGES


@dataclass(frozen=True)
class Analysis:
    faces: list[dict[str, Any]]
    raters: list[dict[str, Any]]
    results: dict[str, dict[str, Any]]


def compute(
    snapshot: Snapshot, verdicts: Verdicts, run_id: int | None, progress: Progress
) -> Analysis:
    counted = snapshot.counted
    progress(0, "Working out each face's age")
    labels = fit_labels(counted.face, counted.age, counted.rater, n_faces=len(snapshot.faces))
    results = {
        "summary": {**_summary(snapshot, labels, verdicts), "run_id": run_id},
        "curve": variance.describe(labels.curve),
        "slips": verdicts.slips,
    }
    steps: dict[str, Callable[[Snapshot], dict[str, Any]]] = {
        "curve_real": variance.against_real_age,
        "agreement": lambda snapshot: variance.extremes(snapshot, labels.curve),
        "reliability": lambda snapshot: findings.reliabilities(snapshot, labels.curve),
        "retest": findings.retest,
        "age_gap": findings.gap,
        "paired": findings.paired,
        "own_age": findings.own_age,
        "previous_face": findings.previous_face,
    }
    for done, (name, step) in enumerate(steps.items(), start=2):
        progress(done / (len(steps) + 3), "Working out the study's statistics")
        try:
            results[name] = step(snapshot)
        except NotEnoughData as error:
            results[name] = {"missing": str(error)}
    results |= variance.splits(snapshot, labels.perceived_age)
    return Analysis(
        _face_rows(snapshot, labels),
        _rater_rows(snapshot, verdicts),
        results,
    )


def _summary(snapshot: Snapshot, labels: FaceLabels, verdicts: Verdicts) -> dict[str, Any]:
    counted, ratings = snapshot.counted, snapshot.ratings
    named = counted.rater[counted.rater != UNKNOWN]
    times = counted.response_ms[counted.response_ms != UNKNOWN]
    left_out = np.bincount(ratings.excluded[ratings.kind == MAIN], minlength=len(REASONS))
    return {
        "n_faces": len(snapshot.faces),
        "n_rated": int(np.sum(labels.n > 0)),
        "n_rated_twice": int(np.sum(labels.n > 1)),
        "n_ratings": len(counted),
        "n_anonymous": len(counted) - len(named),
        "n_raters": int(np.count_nonzero(np.bincount(named))),
        "median_response_ms": float(np.median(times)) if len(times) else None,
        "histogram": _by_year(labels.perceived_age[labels.n > 0]),
        "ratings_histogram": _by_year(counted.age),
        "ratings_excluded": dict(zip(REASONS[1:], left_out[1:].tolist(), strict=True)),
        "raters_excluded": {
            by: sum(rater.excluded == by for rater in snapshot.raters) for by in ("auto", "admin")
        },
        "raters_flagged": dict(Counter(flag for flags in verdicts.flags for flag in flags)),
    }


def _by_year(ages: Floats) -> list[int]:
    return np.bincount(np.rint(ages).astype(np.int64), minlength=len(AGES)).tolist()


def _face_rows(snapshot: Snapshot, labels: FaceLabels) -> list[dict[str, Any]]:
    counted = snapshot.counted
    found = aggregate(counted.face, counted.age, labels.curve, n_faces=len(snapshot.faces))
    rows = _rows(
        face_id=snapshot.face_ids,
        n_ratings=found.n,
        perceived_age=found.mean,
        sd=found.sd,
        ci_low=found.ci_low,
        ci_high=found.ci_high,
        adjusted_age=labels.adjusted_age,
    )
    return [row for row in rows if row["n_ratings"]]


def _rater_rows(snapshot: Snapshot, verdicts: Verdicts) -> list[dict[str, Any]]:
    found = verdicts.screening
    rows = _rows(n_ratings=found.n, bias=found.bias, noise=found.noise)
    return [
        {**row, "rater_id": rater.id, "flags": flags}
        for row, rater, flags in zip(rows, snapshot.raters, verdicts.flags, strict=True)
    ]


def _rows(**columns: Floats | Ints) -> list[dict[str, Any]]:
    """A dict for each row, with None for NaN."""
    cells = [with_none(v).tolist() for v in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]

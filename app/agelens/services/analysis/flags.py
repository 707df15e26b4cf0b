"""Screening a study's raters, and saying in words why each flagged one is flagged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Prediction
from agelens.services.analysis.snapshot import CHECK, MAIN, Ratings, Snapshot, positions
from agelens.survey.arrays import UNKNOWN, Floats, group_sum
from agelens.survey.screening import RATINGS_TO_FLAG, Screening, screen
from agelens.survey.slips import find_slips

# Seeing a face and pressing three keys takes longer than this, even with practice.
TOO_FAST_MS = 700
SLIPS_KEPT = 200


@dataclass(frozen=True)
class Verdicts:
    screening: Screening
    flags: list[dict[str, str]]  # by rater: each flag's reason
    slips: dict[str, Any]


def load_predictions(session: Session, snapshot: Snapshot, run_id: int | None) -> Floats | None:
    """(faces,) ages by a model that saw none of that face's ratings; NaN where there is none."""
    if run_id is None:
        return None
    unseen = func.coalesce(Prediction.out_of_fold, Prediction.age)
    rows = session.execute(select(Prediction.face_id, unseen).where(Prediction.run_id == run_id))
    face_ids, ages = np.array([tuple(row) for row in rows]).reshape(-1, 2).T
    return np.append(ages, np.nan)[positions(face_ids.astype(np.int64), snapshot.face_ids)]


def judge(snapshot: Snapshot, predicted: Floats | None) -> Verdicts:
    everything = snapshot.ratings
    # Excluded raters are judged too, so that their flags stay in view.
    given = everything[(everything.kind == MAIN) & everything.left_out_as(None, "rater", "late")]
    screening = screen(
        given.face,
        given.age,
        given.rater,
        predicted=predicted,
        trusted=~given.left_out_as("rater"),
        n_raters=len(snapshot.raters),
    )
    reasons = {
        "constant": _constant(screening),
        "random": _random(screening),
        "too_fast": _too_fast(given),
        "failed_checks": _failed_checks(snapshot),
    }
    flags = [
        {flag: by_rater[rater] for flag, by_rater in reasons.items() if rater in by_rater}
        for rater in range(len(snapshot.raters))
    ]
    return Verdicts(screening, flags, _slips(given, screening))


def _constant(screening: Screening) -> dict[int, str]:
    return {
        rater: f"Answered {screening.usual_answer[rater]:.0f} for "
        f"{screening.usual_share[rater] * screening.n[rater]:,.0f} of {screening.n[rater]:,} faces."
        for rater in np.flatnonzero(screening.constant).tolist()
    }


def _random(screening: Screening) -> dict[int, str]:
    return {
        rater: f"{screening.n_compared[rater]:,} answers do not follow the faces: on average "
        f"{screening.miss[rater]:.0f} years from the age expected."
        for rater in np.flatnonzero(screening.random).tolist()
    }


def _too_fast(given: Ratings) -> dict[int, str]:
    timed = (given.response_ms != UNKNOWN) & (given.rater != UNKNOWN)
    n = np.bincount(given.rater[timed])
    fast = group_sum(given.rater[timed], given.response_ms[timed] < TOO_FAST_MS)
    return {
        rater: f"Took under {TOO_FAST_MS / 1000} seconds on {fast[rater]:,.0f} of "
        f"{n[rater]:,} faces."
        for rater in np.flatnonzero((n >= RATINGS_TO_FLAG) & (2 * fast > n)).tolist()
    }


def _failed_checks(snapshot: Snapshot) -> dict[int, str]:
    tolerance, ratings = snapshot.study.settings.check_tolerance, snapshot.ratings
    expected = np.array([face.check_age for face in snapshot.faces], dtype=np.float64)[ratings.face]
    is_check = (ratings.kind == CHECK) & np.isfinite(expected) & (ratings.rater != UNKNOWN)
    is_check &= ~ratings.left_out_as("admin")
    n = np.bincount(ratings.rater[is_check])
    missed = np.abs(ratings.age - expected)[is_check] > tolerance
    failed = group_sum(ratings.rater[is_check], missed)
    return {
        rater: f"Missed {failed[rater]:,.0f} of {n[rater]:,} check faces by more than "
        f"{tolerance:g} years."
        for rater in np.flatnonzero((n > 0) & (2 * failed >= n)).tolist()
    }


def _slips(given: Ratings, screening: Screening) -> dict[str, Any]:
    rows, meant = find_slips(given.age, screening.reference)
    # A careless rater's wild answers are no slips, and would bury those that are.
    careless = np.append(screening.constant | screening.random, False)[given.rater]
    worth_a_look = (given.left_out_as(None) & ~careless)[rows]
    rows, meant = rows[worth_a_look], meant[worth_a_look]
    return {
        "count": len(rows),
        "ratings": [
            {
                "id": int(given.id[row]),
                "age": float(given.age[row]),
                "meant": int(age),
                "expected": float(screening.reference.age[row]),
            }
            for row, age in zip(rows[:SLIPS_KEPT], meant, strict=False)
        ],
    }

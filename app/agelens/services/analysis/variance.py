"""The stored results on perception variance: the curve, its splits, and the extreme faces."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from agelens.errors import NotEnoughData
from agelens.services.analysis.snapshot import Snapshot
from agelens.survey.arrays import UNKNOWN, Floats, Ints, moments
from agelens.survey.consensus import shrunk_variance
from agelens.survey.curve import SdCurve, fit_curve

LEAST_FACES = 5
MOST_GROUPS = 6
MOST_SPLITS = 40
EXTREME_FACES = 12
RATINGS_TO_RANK = 3


def describe(curve: SdCurve) -> dict[str, Any]:
    years = np.flatnonzero(curve.n_ratings)
    return {
        **{name: values.round(4).tolist() for name, values in asdict(curve).items()},
        "total_ratings": int(curve.n_ratings.sum()),
        "age_range": [int(years[0]), int(years[-1])] if len(years) else None,
    }


def against_real_age(snapshot: Snapshot) -> dict[str, Any]:
    face, age = snapshot.counted.face, snapshot.counted.age
    n = np.bincount(face, minlength=len(snapshot.faces))
    if (usable := np.sum((n > 1) & np.isfinite(snapshot.real_age))) < LEAST_FACES:
        raise NotEnoughData(
            f"The SD by real age needs {LEAST_FACES} faces with a real age and two or more "
            f"ratings, and there are {usable}. Import a metadata table with a real_age column."
        )
    return describe(fit_curve(face, age, against=snapshot.real_age))


def extremes(snapshot: Snapshot, curve: SdCurve) -> dict[str, Any]:
    """Ranked by SD relative to the curve, or the agreed-on faces would all be babies."""
    n, mean, squares = moments(snapshot.counted.face, snapshot.counted.age)
    faces = np.flatnonzero(n >= RATINGS_TO_RANK)
    if len(faces) < 2:
        raise NotEnoughData(f"Ranking needs two faces with {RATINGS_TO_RANK} or more ratings.")
    typical = curve(mean[faces])
    relative = shrunk_variance(n[faces], squares[faces], typical) / typical**2
    ranked = snapshot.face_ids[faces[np.argsort(relative, kind="stable")]].tolist()
    count = min(EXTREME_FACES, len(ranked) // 2)
    return {"most": ranked[:count], "least": ranked[::-1][:count], "n_faces": len(ranked)}


def splits(snapshot: Snapshot, perceived_age: Floats) -> dict[str, dict[str, Any]]:
    """A result for each column that divides the ratings, and their list as "splits"."""
    counted = snapshot.counted
    results: dict[str, dict[str, Any]] = {}
    for by, column, values in _columns(snapshot):
        labels, group = groups_of(values)
        of_rating = np.append(group, UNKNOWN)[counted.face if by == "face" else counted.rater]
        members = [(label, of_rating == index) for index, label in enumerate(labels)]
        members = [(label, rows) for label, rows in members if _enough(counted.face[rows])]
        if len(members) < 2 or len(results) == MOST_SPLITS:
            continue
        curves = {
            label: fit_curve(counted.face[rows], counted.age[rows], against=perceived_age)
            for label, rows in members
        }
        groups = [{"label": label, **describe(curve)} for label, curve in curves.items()]
        results[f"split:{by}:{column}"] = {"by": by, "column": column, "groups": groups}
    index = [
        {"name": name, "by": split["by"], "column": split["column"]}
        for name, split in results.items()
    ]
    return {**results, "splits": {"splits": index}}


def _enough(face: Ints) -> bool:
    return bool(np.sum(np.bincount(face) > 1) >= LEAST_FACES)


def _columns(snapshot: Snapshot) -> Iterator[tuple[str, str, list[Any]]]:
    faces, raters = snapshot.faces, snapshot.raters
    yield "face", "condition", [face.condition for face in faces]
    yield "face", "real_age", [face.real_age for face in faces]
    yield "face", "person", [face.person for face in faces]
    yield "rater", "own_age", [rater.own_age for rater in raters]
    for by, documents in (
        ("rater", [rater.answers for rater in raters]),
        ("face", [face.extra for face in faces]),
    ):
        for column in dict.fromkeys(key for document in documents for key in document):
            yield by, column, [document.get(column) for document in documents]


def groups_of(values: Sequence[Any]) -> tuple[list[str], Ints]:
    """Labels and each value's group: thirds of a numeric column, else its commonest values."""
    texts = [f"{value:g}" if isinstance(value, float) else value for value in values]
    texts = ["" if text is None else str(text) for text in texts]
    counts = Counter(text for text in texts if text)
    if len(counts) > MOST_GROUPS:
        try:
            return _thirds(np.array([float(text or "nan") for text in texts]))
        except ValueError:
            pass
    labels = sorted(label for label, _ in counts.most_common(MOST_GROUPS))
    number = {label: index for index, label in enumerate(labels)}
    return labels, np.array([number.get(text, UNKNOWN) for text in texts], dtype=np.int64)


def _thirds(numbers: Floats) -> tuple[list[str], Ints]:
    known = np.isfinite(numbers)
    if not known.any():
        return [], np.full(len(numbers), UNKNOWN)
    cuts = np.quantile(numbers[known], [1 / 3, 2 / 3], method="lower")
    group = np.full(len(numbers), UNKNOWN)
    used, group[known] = np.unique(np.searchsorted(cuts, numbers[known]), return_inverse=True)
    parts = [numbers[group == index] for index in range(len(used))]
    return [f"{part.min():g} to {part.max():g}" for part in parts], group

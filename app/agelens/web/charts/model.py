"""How accurate a study's model is: face by face, by ratings spent, by age and by metadata."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceStatistics, Prediction, Study
from agelens.errors import InvalidInput, NotEnoughData
from agelens.learning.metrics import BRACKETS
from agelens.learning.results import Report, Score
from agelens.services.models import accuracy, history
from agelens.web.charts.chart import Chart
from agelens.web.charts.encoding import category, colours, quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import ACCENT, MUTED
from agelens.wording import plural

MOST_COMPARED = 4
_MOST_POINTS = 2000
_YEARS = "Mean absolute error (years)"
_SCORE_COLUMNS = {
    "mae": "MAE (years)",
    "mae_low": "MAE low",
    "mae_high": "MAE high",
    "wmse": "WMSE",
    "wmse_low": "WMSE low",
    "wmse_high": "WMSE high",
}


@chart("model-predicted", "Predicted against perceived age", report="model")
def predicted(session: Session, study: Study, *, complete: str = "") -> Chart:
    run = history.require_active(session, study.id)
    rated = (FaceStatistics.perceived_age, Prediction.out_of_fold, FaceStatistics.n_ratings)
    faces = accuracy.held_out(
        session, run, Face.id, *rated, about=None if complete else _MOST_POINTS
    )
    if not faces:
        raise NotEnoughData("None of the faces that this model was scored on is still rated.")
    rows = [
        {"face_id": id_, "perceived": round(seen, 1), "predicted": round(guess, 1), "ratings": n}
        for id_, seen, guess, n in faces
    ]
    columns = {
        "face_id": "Face",
        "perceived": "Perceived age",
        "predicted": "Predicted age",
        "ratings": "Ratings",
    }
    oldest = 10 * (max(max(row["perceived"], row["predicted"]) for row in rows) // 10 + 1)
    scale = {"domain": [0, oldest]}
    shown = "A sample of " if run.n_rated > _MOST_POINTS and not complete else ""
    dots = {"type": "circle", "color": ACCENT, "opacity": 0.55, "cursor": "pointer"}
    return Chart(
        "Predicted against perceived age",
        f"{shown}{plural(len(faces), 'face')} with "
        f"{plural(sum(face.n_ratings for face in faces), 'rating')}, each predicted without that "
        "person's ratings. Scatter about the line is the model's error plus the raters' noise.",
        {
            "encoding": {
                "x": quantity("perceived", columns["perceived"], scale=scale),
                "y": quantity("predicted", columns["predicted"], scale=scale),
            },
            "layer": [
                {
                    "data": {"name": "equal"},
                    "mark": {"type": "line", "color": MUTED, "strokeDash": [4, 4]},
                },
                {
                    "mark": dots | {"size": 36 if len(rows) < 400 else 16},
                    "encoding": {"tooltip": tooltip(columns)},
                },
            ],
        },
        rows,
        columns,
        {"equal": [{"perceived": age, "predicted": age} for age in (0, oldest)]},
        decimals=1,
    )


@chart("model-learning", "Learning curve", report="model")
def learning_curve(session: Session, study: Study) -> Chart:
    report = _report(session, study)
    if len(report.learning_curve) < 2:
        raise NotEnoughData("A learning curve needs rated photos of at least 20 people.")
    rows = [{"ratings": point.n_ratings, **_row(point.score)} for point in report.learning_curve]
    columns = {"ratings": "Ratings", **_SCORE_COLUMNS}
    before, now = report.learning_curve[-2:]
    gain = before.score.mae - now.score.mae
    change = f"cut it by {gain:.2f} years" if gain >= 0.005 else "did not cut it"
    band = {"y": quantity("mae_low", _YEARS), "y2": {"field": "mae_high"}}
    return Chart(
        "Learning curve",
        f"The error with random shares of the {plural(now.n_ratings, 'rating')}, and its 95% "
        f"interval. The last {now.n_ratings - before.n_ratings:,} {change}. Once the curve is "
        "flat, more ratings buy little.",
        {
            "encoding": {"x": quantity("ratings", "Ratings")},
            "layer": [
                {"mark": {"type": "area", "color": ACCENT, "opacity": 0.15}, "encoding": band},
                {
                    "mark": {"type": "line", "color": ACCENT, "point": {"color": ACCENT}},
                    "encoding": {"y": quantity("mae"), "tooltip": tooltip(columns)},
                },
            ],
        },
        rows,
        columns,
    )


@chart("model-brackets", "Error by age", report="model")
def by_age(session: Session, study: Study) -> Chart:
    report = _report(session, study)
    sentence = (
        "Held-out error by perceived age, with 95% intervals, on "
        f"{plural(report.n_ratings, 'rating')}. A bracket of under 10 rated faces is left out."
    )
    return _by_bracket("Error by age", sentence, {"": report.brackets})


@chart("model-focus", "What the focus gains and costs")
def focus(session: Session, study: Study) -> Chart:
    report = _report(session, study)
    if (age := report.settings["focus_age"]) is None:
        raise NotEnoughData("Set a focus age and retrain, to see its effect on each age bracket.")
    sentence = (
        f"The same model with and without its focus on age {age:g}: held-out error with 95% "
        f"intervals, on {plural(report.n_ratings, 'rating')}."
    )
    models = {f"Focus on {age:g}": report.brackets, "No focus": report.unfocused}
    return _by_bracket("What the focus gains and costs", sentence, models)


@chart("model-comparison", "Models compared")
def comparison(session: Session, study: Study, *, runs: str = "") -> Chart:
    if not runs:
        raise NotEnoughData("Choose the models to compare.")
    ids = runs.split(",")
    if len(ids) > MOST_COMPARED or not all(each.isdecimal() and len(each) < 10 for each in ids):
        raise InvalidInput(f"Choose up to {MOST_COMPARED} models to compare.")
    models = {}
    for run_id in sorted(set(map(int, ids))):
        report = Report.from_json(history.get(session, study.id, run_id).scores)
        models[f"Model {run_id}"] = [report.overall, *report.brackets]
    sentence = (
        "Held-out error with 95% intervals. Each model is scored on the faces that were rated "
        "when it was trained."
    )
    return _by_bracket("Models compared", sentence, models)


@chart("model-metadata", "Error by metadata", report="model")
def by_metadata(session: Session, study: Study, *, column: str = "") -> Chart:
    run = history.require_active(session, study.id)
    column = column or next(iter(accuracy.metadata_columns(session, run)), "")
    if not column:
        raise NotEnoughData(
            "Import metadata for the rated faces, such as lighting or skin type, to see whether "
            "the model is less accurate for some of them."
        )
    scores = accuracy.by_metadata(session, run, column)
    sentence = (
        "Held-out error with 95% intervals, on "
        f"{plural(sum(score.n_faces for score in scores), 'rated face')}. Numbers are cut in "
        "thirds; other columns show their six commonest values. Groups may differ in age too."
    )
    return _by_group(f"Error by {column.replace('_', ' ')}", sentence, "Group", {"": scores})


def _report(session: Session, study: Study) -> Report:
    return Report.from_json(history.require_active(session, study.id).scores)


def _row(score: Score) -> dict[str, Any]:
    return {field: round(asdict(score)[field], 2) for field in _SCORE_COLUMNS}


def _by_bracket(title: str, sentence: str, models: Mapping[str, Sequence[Score]]) -> Chart:
    if not any(models.values()):
        raise NotEnoughData("No age bracket has 10 rated faces yet.")
    built = _by_group(title, sentence, "Perceived age", models)
    order = {label: index for index, label in enumerate(BRACKETS)}
    return replace(built, rows=sorted(built.rows, key=lambda row: order.get(row["group"], -1)))


def _by_group(
    title: str, sentence: str, heading: str, models: Mapping[str, Sequence[Score]]
) -> Chart:
    """A point and an interval for each score. A lone model has the empty name."""
    rows = [
        {"group": score.label, "model": name, "faces": score.n_faces, **_row(score)}
        for name, scores in models.items()
        for score in scores
    ]
    named = "" not in models
    columns = {"group": heading, **({"model": "Model"} if named else {}), "faces": "Faces"}
    columns |= _SCORE_COLUMNS
    every_label = {"labelOverlap": False, "labelLimit": 80}
    encoding = {"x": category("group", heading, axis=every_label), "color": {"value": ACCENT}}
    if named:
        encoding["color"] = colours("model", list(models))
        encoding["xOffset"] = {"field": "model", "sort": list(models)}
        encoding["x"] |= {"scale": {"paddingInner": 0.5, "paddingOuter": 0.25}}
    interval = {"y": quantity("mae_low", _YEARS), "y2": {"field": "mae_high"}}
    layers = [
        {"mark": {"type": "rule", "strokeWidth": 2}, "encoding": interval},
        {
            "mark": {"type": "circle", "size": 90, "opacity": 1},
            "encoding": {"y": quantity("mae"), "tooltip": tooltip(columns)},
        },
    ]
    return Chart(title, sentence, {"encoding": encoding, "layer": layers}, rows, columns)

"""Perception variance: how far guesses of one face scatter, along the age axis."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceStatistics, Study
from agelens.errors import InvalidInput, NotEnoughData, NotFound
from agelens.services import plotted_faces
from agelens.survey.curve import AGES, paper_sd
from agelens.web.charts.chart import Chart, Row, Spec
from agelens.web.charts.common import each_point, face_points, required, rests_on
from agelens.web.charts.encoding import colours, quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import ACCENT, MUTED, SECOND
from agelens.wording import plural

_TITLE = "Perception variance"
_OURS, _PAPER = "This study, with its 95% band", "Ueki et al. (2010), approximate"
_CURVES = {"perceived": "curve", "real": "curve_real"}
_ENOUGH_FACES = 30
_BAND = {"sd": "SD (years)", "low": "95% from", "high": "95% to"}


@chart("variance", _TITLE)
def variance(
    session: Session,
    study: Study,
    *,
    against: str = "perceived",
    points: str = "",
    complete: str = "",
) -> Chart:
    if against not in _CURVES:
        raise InvalidInput("The SD can be drawn against perceived or real age.")
    curve = required(session, study, _CURVES[against])
    if not curve["total_ratings"]:
        raise NotEnoughData(
            "Disagreement shows only where a face has two or more ratings, and none has yet."
        )
    axis = f"{against.capitalize()} age"
    rows: list[Row] = [
        {**row, "paper_sd": round(float(paper_sd(row["age"])), 2)} for row in _years(curve)
    ]
    columns = {"age": axis, **_BAND, "n_ratings": "Ratings", "paper_sd": "Paper's SD"}
    layers = _curve_layers(columns)
    sentence = f"The standard deviation of people's guesses of one face, by its {against} age."

    placed = FaceStatistics.perceived_age if against == "perceived" else Face.real_age
    with_sd = (FaceStatistics.sd.is_not(None), placed.is_not(None))
    plotted = plotted_faces.load(session, study.id, *with_sd, complete=bool(complete))
    if points:
        rows = [{"image": "(the curve)", **row} for row in rows]
        rows += [_face_row(face, getattr(face, placed.key)) for face in plotted.faces]
        columns = {"image": "Face", **columns}
        layers = [*layers[:1], _face_layer(len(plotted.faces), axis), *layers[1:3]]
        sentence += f" {each_point(plotted)}"
    sentence += f" {rests_on(curve['total_ratings'], plotted.total)}"
    if plotted.total < _ENOUGH_FACES:
        sentence += " With so few, the line still leans on the paper's curve."
    title = _TITLE if against == "perceived" else f"{_TITLE} by real age"
    spec = {"encoding": _axes(axis), "layer": layers}
    return Chart(title, sentence, spec, rows, columns, height=340)


@chart("variance-split", f"{_TITLE} by group")
def variance_split(session: Session, study: Study, *, split: str = "") -> Chart:
    names = [each["name"] for each in required(session, study, "splits")["splits"]]
    if not names:
        raise NotEnoughData(
            "A split needs a metadata column or a rater answer with two groups, each with five "
            "faces rated twice or more. Import metadata, or ask raters a question in the settings."
        )
    if split and split not in names:
        raise NotFound("The ratings cannot be split by that.")
    found = required(session, study, split or names[0])
    groups = found["groups"]
    name = split_name(found)
    columns = {"group": "Group", "age": "Perceived age", **_BAND, "n_ratings": "Ratings"}
    colour = colours("group", [group["label"] for group in groups])
    counts = "; ".join(f"{group['label']}: {group['total_ratings']:,}" for group in groups)
    total = plural(sum(group["total_ratings"] for group in groups), "rating")
    return Chart(
        f"{_TITLE}, split by {name}",
        f"The standard deviation of guesses in each group, with 95% bands. Where the bands part, "
        f"the groups differ. It rests on {total} ({counts}).",
        {
            "encoding": _axes("Perceived age") | {"color": colour},
            "layer": [_band(0.13), {"mark": "line"}, _hover_points(columns)],
        },
        [{"group": group["label"], **row} for group in groups for row in _years(group)],
        columns,
    )


def split_name(split: Mapping[str, Any]) -> str:
    if split["by"] == "face":
        return split["column"].replace("_", " ")
    return "rater's age" if split["column"] == "own_age" else f"answer to “{split['column']}”"


def _years(curve: Mapping[str, Any]) -> list[Row]:
    """The years with data, and one beyond at each end so that a single year still draws."""
    first, last = curve["age_range"] or (0, -2)
    return [
        {
            "age": year,
            **{name: round(curve[name][year], 2) for name in _BAND},
            "n_ratings": curve["n_ratings"][year],
        }
        for year in range(max(first - 1, 0), min(last + 2, len(AGES)))
    ]


def _face_row(face: Any, age: float) -> Row:
    figures = {"age": round(age, 2), "sd": round(face.sd, 2), "n_ratings": face.n_ratings}
    return {"face_id": face.face_id, "image": face.image, **figures}


def _axes(age_title: str) -> Spec:
    return {
        "x": quantity("age", f"{age_title} (years)", scale={"zero": False, "nice": False}),
        "y": quantity("sd", "SD of guesses (years)", axis={"tickCount": 6}, stack=None),
    }


def _curve_layers(columns: Mapping[str, str]) -> list[Spec]:
    key: Spec = {"scale": {"domain": [_OURS, _PAPER], "range": [ACCENT, SECOND]}}
    key["legend"] = {
        "title": None,
        "symbolType": "stroke",
        "columns": {"expr": "width < 480 ? 1 : 2"},
    }
    paper = {"y": quantity("paper_sd"), "color": {"datum": _PAPER, **key}}
    layers = [
        _band(0.2),
        {"mark": {"type": "line", "strokeDash": [5, 5], "strokeWidth": 1.75}, "encoding": paper},
        {"mark": "line", "encoding": {"color": {"datum": _OURS, **key}}},
        _hover_points(columns),
    ]
    return [layer | {"transform": [{"filter": "!isValid(datum.face_id)"}]} for layer in layers]


def _band(opacity: float) -> Spec:
    bounds = {"y": quantity("low", stack=None), "y2": {"field": "high"}}
    return {"mark": {"type": "area", "opacity": opacity}, "encoding": bounds}


def _hover_points(columns: Mapping[str, str]) -> Spec:
    mark = {"type": "circle", "size": 500, "fillOpacity": 0.001}
    return {"mark": mark, "encoding": {"tooltip": tooltip(columns)}}


def _face_layer(count: int, age_title: str) -> Spec:
    shown = {"image": "Face", "age": age_title, "sd": "SD (years)", "n_ratings": "Ratings"}
    return {
        "transform": [{"filter": "isValid(datum.face_id)"}],
        "mark": face_points(count, MUTED),
        "encoding": {"tooltip": tooltip(shown)},
    }

"""Histograms: the ages of a study's faces, and the guesses of one face."""

from collections import Counter

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import NotEnoughData, NotFound
from agelens.services import face_details, faces
from agelens.web.charts.chart import Chart, Row, Spec
from agelens.web.charts.common import required, rests_on
from agelens.web.charts.encoding import quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import INK, SECOND
from agelens.web.formats import years
from agelens.wording import plural

_AGES_TITLE, _GUESSES_TITLE = "Perceived ages", "Guesses"
_FACES_FOR_SINGLE_YEARS = 500


@chart("ages", _AGES_TITLE)
def ages(session: Session, study: Study) -> Chart:
    summary = required(session, study, "summary")
    if not summary["n_rated"]:
        raise NotEnoughData("No face has been rated yet.")
    counts = {year: count for year, count in enumerate(summary["histogram"]) if count}
    wide = summary["n_rated"] < _FACES_FOR_SINGLE_YEARS and max(counts) - min(counts) > 30
    width = 5 if wide else 1
    rows = [
        {
            "from": first,
            "to": first + width - 1,
            "faces": sum(summary["histogram"][first : first + width]),
        }
        for first in range(min(counts) // width * width, max(counts) + 1, width)
    ]
    columns = {"from": "Age from", "to": "Age to", "faces": "Faces"}
    return Chart(
        _AGES_TITLE,
        "How many faces look each age, by the mean of their ratings. "
        + rests_on(summary["n_ratings"], summary["n_rated"]),
        _bars(columns, "from", "to", "faces", "Perceived age (years)"),
        rows,
        columns,
    )


@chart("guesses", _GUESSES_TITLE)
def guesses(session: Session, study: Study, *, face: str = "") -> Chart:
    if not (face.isdecimal() and len(face) < 10):
        raise NotFound("There is no such face.")
    found = faces.get(session, study.id, int(face))
    given = face_details.counted_ages(session, found.id)
    if not given:
        raise NotEnoughData("No rating of this face counts yet.")
    mean = sum(given) / len(given)
    counts = Counter(map(round, given))
    marks: list[Row] = [{"age": mean, "label": f"Mean {years(mean)}", "real": False}]
    if found.real_age is not None:
        marks.append({"age": found.real_age, "label": f"Real {found.real_age:g}", "real": True})
    spanned = [*counts, *(mark["age"] for mark in marks)]
    columns = {"age": "Guess", "ratings": "Ratings"}
    bars = _bars(columns, "age", "age", "ratings", "Guess (years)")
    bars["encoding"]["x"]["scale"]["domain"] = [max(min(spanned) - 5, -0.5), max(spanned) + 5]
    return Chart(
        _GUESSES_TITLE,
        f"How many people guessed each age for this face. It rests on "
        f"{plural(len(given), 'rating')}.",
        {"layer": [bars, _markers()]},
        [{"age": age, "ratings": counts[age]} for age in sorted(counts)],
        columns,
        datasets={"marks": marks},
        height=250,
    )


def _bars(columns: dict[str, str], first: str, last: str, count: str, title: str) -> Spec:
    whole = {"labelExpr": "datum.value % 1 ? '' : format(datum.value, ',d')", "tickMinStep": 1}
    return {
        "transform": [
            {"calculate": f"datum['{first}'] - 0.42", "as": "left"},
            {"calculate": f"datum['{last}'] + 0.42", "as": "right"},
        ],
        "mark": {"type": "rect", "cornerRadiusTopLeft": 2, "cornerRadiusTopRight": 2},
        "encoding": {
            "x": quantity("left", title, scale={"zero": False, "nice": False}, axis=whole),
            "x2": {"field": "right"},
            "y": quantity(count, columns[count], axis=whole | {"tickCount": 4}),
            "y2": {"datum": 0},
            "tooltip": tooltip(columns),
        },
    }


def _markers() -> Spec:
    """Upright lines, whose labels stand at two heights so that they never collide."""
    top = {"expr": "datum.real ? -18 : -4"}
    colour = {"condition": {"test": "datum.real", "value": SECOND}, "value": INK}
    return {
        "data": {"name": "marks"},
        "encoding": {"x": quantity("age"), "color": colour},
        "layer": [
            {"mark": {"type": "rule", "strokeDash": [4, 3], "strokeWidth": 1.5}},
            {
                "mark": {"type": "text", "baseline": "bottom", "y": 0, "dy": top},
                "encoding": {"text": {"field": "label"}},
            },
        ],
    }

"""The age gap of each face: perceived minus real age."""

from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Face, Study
from agelens.errors import NotEnoughData
from agelens.services import plotted_faces
from agelens.services.analysis import stored
from agelens.web.charts.chart import Chart, Row
from agelens.web.charts.common import each_point, face_points, required, rests_on
from agelens.web.charts.encoding import quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import SECOND

_TITLE = "Age gap of each face"
_COLUMNS = {
    "image": "Face",
    "real_age": "Real age",
    "perceived_age": "Perceived age",
    "gap": "Gap",
    "adjusted_gap": "Adjusted gap",
    "n_ratings": "Ratings",
}


@chart("age-gap", _TITLE)
def age_gap(session: Session, study: Study, *, adjusted: str = "", complete: str = "") -> Chart:
    found = required(session, study, "age_gap")
    with_age = Face.real_age.is_not(None)
    plotted = plotted_faces.load(session, study.id, with_age, complete=bool(complete))
    if not plotted.faces:
        raise NotEnoughData("No rated face has a real age.")
    rows = [_row(face, found) for face in plotted.faces]
    ends = [pick(face.real_age for face in plotted.faces) for pick in (min, max)]
    # A face that looks just its age has an adjusted gap of minus the trend.
    trend = [{"real_age": age, "gap": -stored.gaps(found, age, age)[1]} for age in ends]
    field = "adjusted_gap" if adjusted else "gap"
    axes = {
        "x": quantity(
            "real_age", "Real age (years)", scale={"zero": False, "nice": False, "padding": 12}
        ),
        "y": quantity(field, f"{_COLUMNS[field]} (years; + looks older)", axis={"tickCount": 6}),
    }
    layers = [
        {"data": {"values": [{}]}, "mark": "rule", "encoding": {"y": {"datum": 0}}},
        {"mark": face_points(len(rows)), "encoding": axes | {"tooltip": tooltip(_COLUMNS)}},
        {"data": {"name": "trend"}, "mark": {"type": "line", "color": SECOND}, "encoding": axes},
    ]
    meaning = (
        "The gap less its trend: above zero, a face looks older than others of its real age."
        if adjusted
        else "Perceived minus real age: above zero, a face looks older than it is. The line is "
        "the trend."
    )
    return Chart(
        "Age gap, adjusted for real age" if adjusted else _TITLE,
        f"{meaning} {each_point(plotted)} {rests_on(found['n_ratings'], found['n_faces'])}",
        {"layer": layers[:2] if adjusted else layers},
        rows,
        _COLUMNS,
        datasets={"trend": trend},
    )


def _row(face: Any, found: dict[str, Any]) -> Row:
    gap, adjusted = stored.gaps(found, face.perceived_age, face.real_age)
    return {
        "face_id": face.face_id,
        "image": face.image,
        "real_age": round(face.real_age, 2),
        "perceived_age": round(face.perceived_age, 2),
        "gap": round(gap, 2),
        "adjusted_gap": round(adjusted, 2),
        "n_ratings": face.n_ratings,
    }

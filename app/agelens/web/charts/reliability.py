"""Reliability: how many raters a face needs."""

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import NotEnoughData
from agelens.web.charts.chart import Chart
from agelens.web.charts.common import required, rests_on
from agelens.web.charts.encoding import quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import SECOND
from agelens.wording import plural

_PANELS_TITLE = "How many raters a face needs"
_BY_AGE_TITLE = "Raters needed at each age"


@chart("raters-needed", _PANELS_TITLE)
def raters_needed(session: Session, study: Study) -> Chart:
    found = required(session, study, "reliability")
    for_one_year = next(each["raters"] for each in found["needed"] if each["margin"] == 1)
    label = f"±1 year: {plural(for_one_year, 'rater')}"
    columns = {"raters": "Raters", "margin": "Margin (± years)", "icc": "ICC of their mean"}
    ticks = {"values": [1, 2, 5, 10, 20, 50, 100, 300]}
    target = {
        "data": {"name": "target"},
        "encoding": {"y": quantity("margin"), "color": {"value": SECOND}},
        "layer": [
            {"mark": {"type": "rule", "strokeDash": [5, 5], "strokeWidth": 1.5}},
            {"mark": {"type": "text", "text": label, "x": 4, "dy": -9, "align": "left"}},
        ],
    }
    line = {
        "mark": {"type": "line", "point": {"size": 45}},
        "encoding": {
            "x": quantity("raters", "Raters of a face", scale={"type": "log", "nice": False})
            | {"axis": ticks},
            "y": quantity("margin", "Margin (± years, 95%)", axis={"tickCount": 6}),
            "tooltip": tooltip(columns),
        },
    }
    return Chart(
        _PANELS_TITLE,
        "How close the mean of a fresh set of raters comes to a face's perceived age, 19 times "
        f"in 20. {rests_on(found['n_ratings'], found['n_faces'])}",
        {"layer": [target, line]},
        [
            {"raters": each["raters"], **{k: round(each[k], 3) for k in ("margin", "icc")}}
            for each in found["panels"]
        ],
        columns,
        datasets={"target": [{"margin": 1}]},
        height=280,
        decimals=3,
    )


@chart("raters-by-age", _BY_AGE_TITLE)
def raters_by_age(session: Session, study: Study) -> Chart:
    needed = required(session, study, "reliability")["needed_by_age"]
    curve = required(session, study, "curve")
    first, last = curve["age_range"] or (0, 0)
    if first == last:
        raise NotEnoughData("This needs faces of different ages with two or more ratings each.")
    columns = {"age": "Perceived age", "raters": "Raters for ±1 year"}
    return Chart(
        _BY_AGE_TITLE,
        "How many raters put a face's mean within a year of its perceived age, 19 times in 20. "
        f"It rests on {plural(curve['total_ratings'], 'rating')}.",
        {
            "mark": {"type": "area", "line": True, "opacity": 0.18},
            "encoding": {
                "x": quantity("age", "Perceived age (years)", scale={"zero": False, "nice": False}),
                "y": quantity("raters", columns["raters"], axis={"tickCount": 6}),
                "tooltip": tooltip(columns),
            },
        },
        [{"age": year, "raters": needed[year]} for year in range(first, last + 1)],
        columns,
        height=280,
    )

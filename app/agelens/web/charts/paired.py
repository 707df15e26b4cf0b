"""The difference between two conditions, person by person."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import NotFound
from agelens.services.plotted_faces import MOST_POINTS
from agelens.web.charts.chart import Chart, Row, Spec
from agelens.web.charts.common import interval, required, rests_on, signed
from agelens.web.charts.encoding import quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import ACCENT, SECOND

_TITLE = "Difference for each person"


@chart("paired", _TITLE)
def paired(session: Session, study: Study, *, pair: str = "0", complete: str = "") -> Chart:
    comparisons = required(session, study, "paired")["comparisons"]
    found = {str(index): each for index, each in enumerate(comparisons)}.get(pair)
    if found is None:
        raise NotFound("There is no such comparison.")
    first, second, difference = found["first"], found["second"], found["difference"]
    rows = _rows(found, step=1 if complete else (found["n_persons"] - 1) // MOST_POINTS + 1)
    columns = {
        "person": "Person",
        "first": f"Age, {first}",
        "second": f"Age, {second}",
        "difference": "Difference",
        "first_ratings": f"Ratings, {first}",
        "second_ratings": f"Ratings, {second}",
    }
    sampled = len(rows) < found["n_persons"]
    shown = f"each of a sample of {len(rows):,} persons" if sampled else "each person"
    return Chart(
        f"{_TITLE}: {second} minus {first}",
        f"How much older (+) or younger (−) {shown} looks in “{second}” than in “{first}”. The "
        f"line and band are the mean, {signed(difference['value'])} years "
        f"({interval(difference)}). {rests_on(found['n_ratings'], found['n_persons'], 'person')}",
        {"layer": [_mean_layers(), _person_layers(len(rows), columns)]},
        rows,
        columns,
        datasets={"mean": [difference]},
    )


def _rows(found: Mapping[str, Any], step: int) -> list[Row]:
    means = np.array(found["means"])
    change = means[:, 1] - means[:, 0]
    ranked = np.argsort(change, kind="stable").tolist()
    return [
        {
            "rank": rank + 1,
            "person": found["persons"][ranked[rank]],
            "first": round(found["means"][ranked[rank]][0], 2),
            "second": round(found["means"][ranked[rank]][1], 2),
            "difference": round(float(change[ranked[rank]]), 2),
            "first_ratings": found["counts"][ranked[rank]][0],
            "second_ratings": found["counts"][ranked[rank]][1],
        }
        for rank in range(0, len(ranked), step)
    ]


def _mean_layers() -> Spec:
    band = {"y": quantity("low"), "y2": {"field": "high"}}
    line = {"type": "rule", "color": SECOND, "strokeWidth": 2}
    return {
        "data": {"name": "mean"},
        "layer": [
            {"mark": {"type": "rect", "color": SECOND, "opacity": 0.16}, "encoding": band},
            {"mark": line, "encoding": {"y": quantity("value")}},
            {"mark": "rule", "encoding": {"y": {"datum": 0}}},
        ],
    }


def _person_layers(count: int, columns: Mapping[str, str]) -> Spec:
    across = {"scale": {"zero": False, "nice": False, "padding": 12}}
    stem = {"type": "rule", "color": ACCENT, "opacity": min(0.35, 150 / count), "strokeWidth": 1.5}
    dot = {"type": "circle", "size": min(70, max(10, 4000 / count)), "opacity": 1}
    return {
        "encoding": {
            "x": quantity("rank", "Persons, in order of their difference", **across)
            | {"axis": {"labels": False, "domain": False}},
            "y": quantity("difference", "Difference (years)", axis={"tickCount": 6}),
            "tooltip": tooltip(columns),
        },
        "layer": [{"mark": stem, "encoding": {"y2": {"datum": 0}}}, {"mark": dot}],
    }

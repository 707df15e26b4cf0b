"""Error against ratings spent, for each design that was replayed."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import NotEnoughData
from agelens.services.analysis import stored
from agelens.services.simulation.jobs import RESULT
from agelens.web.charts.chart import Chart
from agelens.web.charts.encoding import colours, quantity, tooltip
from agelens.web.charts.registry import chart

TITLE = "Error against ratings spent"
_COLUMNS = {
    "design": "Design",
    "budget": "Budget",
    "ratings": "Ratings used",
    "faces": "Faces rated",
    "mae": "MAE (years)",
    "wmse": "WMSE",
    "wmse_sd": "SD between seeds",
    "epsilon": "Epsilon-error",
    "coverage": "Inside the 90% interval",
}


@chart("simulation", TITLE)
def last_simulation(session: Session, study: Study) -> Chart:
    comparison = stored.get(session, study.id, RESULT).value
    if comparison is None:
        raise NotEnoughData("No simulation has been run yet.")
    return of_comparison(comparison)


def of_comparison(comparison: Mapping[str, Any]) -> Chart:
    rows = [
        {
            name: round(row[name], 3) if isinstance(row[name], float) else row[name]
            for name in _COLUMNS
        }
        for row in comparison["outcomes"]
    ]
    designs = list(dict.fromkeys(row["design"] for row in rows))
    seeds = "one seed" if comparison["seeds"] == 1 else f"{comparison['seeds']} seeds"
    sentence = (
        f"WMSE on held-out faces, where one human rater scores about 1: the mean of "
        f"{comparison['folds']} folds and {seeds}. It replays {comparison['n_ratings']:,} ratings "
        f"of {comparison['n_faces']:,} faces."
    )
    spec = {
        "mark": {"type": "line", "point": {"filled": True, "size": 60}},
        "encoding": {
            "x": quantity(
                "ratings",
                "Ratings used",
                scale={"type": "log", "nice": False, "padding": 20},
                axis={"tickCount": 6},
            ),
            "y": quantity("wmse", "WMSE"),
            "color": colours("design", designs),
            "tooltip": tooltip(_COLUMNS),
        },
    }
    return Chart(TITLE, " ".join([sentence, *comparison["skipped"]]), spec, rows, _COLUMNS)

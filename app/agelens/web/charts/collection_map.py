"""The map as a chart, for its files and its table. The page itself draws on a canvas."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, Study
from agelens.errors import InvalidInput
from agelens.services import collection_map
from agelens.web.charts.chart import Chart, Spec
from agelens.web.charts.encoding import colours, quantity
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import ACCENT, FAINT, SECOND, SERIES
from agelens.wording import plural

_TITLE = "Map of the collection"
_STATES = ("Not rated", "Queued", "Rated")
_MOST_DRAWN = 30_000
_COLUMNS = {
    "image": "Face",
    "x": "Across",
    "y": "Up",
    "cluster": "Cluster",
    "age": "Age",
    "error": "Model error",
    "state": "State",
}


def _colourings(clusters: int) -> dict[str, tuple[str, Spec]]:
    ages = {"range": ["var(--young)", "var(--middle-aged)", "var(--old)"], "interpolate": "rgb"}
    errors = {"range": [SERIES[2], "var(--neutral)", SECOND], "domain": [-10, 0, 10], "clamp": True}
    names = [f"Cluster {number + 1}" for number in range(clusters)]
    return {
        "age": ("perceived age, or else predicted age", quantity("age", "Age", scale=ages)),
        "cluster": ("cluster", colours("cluster", names)),
        "error": (
            "the model's error on each rated face, held out: predicted minus perceived age",
            quantity("error", "Years", scale=errors | {"interpolate": "rgb"}),
        ),
        "state": ("rated state", colours("state", _STATES, [FAINT, SECOND, ACCENT])),
    }


@chart("map", _TITLE)
def map_chart(session: Session, study: Study, *, colour: str = "age", complete: str = "") -> Chart:
    points = collection_map.points(session, study.id)
    colourings = _colourings(max(points["cluster"], default=0) + 1)
    if colour not in colourings:
        raise InvalidInput(f"Colour the map by one of: {', '.join(colourings)}.")
    named = session.execute(select(Face.id, Face.name).where(Face.study_id == study.id))
    names = dict(named.all())
    total = len(points["id"])
    rows = [
        {
            "face_id": points["id"][index],
            "image": names[points["id"][index]],
            **{field: points[field][index] for field in ("x", "y", "age", "error")},
            "cluster": f"Cluster {points['cluster'][index] + 1}",
            "state": _STATES[points["state"][index]],
        }
        for index in range(0, total, 1 if complete else total // _MOST_DRAWN + 1)
    ]
    meaning, encoding = colourings[colour]
    shown = "" if len(rows) == total else f"{len(rows):,} of "
    size = min(60, max(5, 60_000 / (len(rows) + 1)))
    known = {"test": f"isValid(datum.{colour})"}
    plane: Spec = {"axis": None, "scale": {"padding": 10, "zero": False, "nice": False}}
    return Chart(
        _TITLE,
        f"{shown}{plural(total, 'face')}, with those that look alike to the model close together, "
        f"coloured by {meaning}. Faces that have no such figure are small dots.",
        {
            "mark": {"type": "circle", "opacity": 0.85, "invalid": "show"},
            "encoding": {
                "x": quantity("x", **plane),
                "y": quantity("y", **plane),
                "color": {"condition": known | encoding, "value": FAINT},
                "size": {"condition": known | {"value": size}, "value": size / 6},
            },
        },
        rows,
        _COLUMNS,
        height=480,
        decimals=1,
    )

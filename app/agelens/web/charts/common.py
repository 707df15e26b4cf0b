"""What the charts of stored statistics share: fetching one, and putting it into words."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import NotEnoughData
from agelens.services.analysis import stored
from agelens.services.plotted_faces import Plotted
from agelens.web.charts.chart import Spec
from agelens.web.charts.theme import ACCENT
from agelens.web.formats import number
from agelens.wording import plural


def required(session: Session, study: Study, name: str) -> Any:
    found = stored.get(session, study.id, name)
    if found.missing:
        raise NotEnoughData(found.missing)
    return found.value


def rests_on(ratings: int, count: int, noun: str = "face") -> str:
    return f"It rests on {plural(ratings, 'rating')} of {plural(count, noun)}."


def each_point(plotted: Plotted) -> str:
    if len(plotted.faces) == plotted.total:
        return "Each point is a face."
    return f"The points are a sample of {plural(len(plotted.faces), 'face')}."


def signed(value: float, decimals: int = 1) -> str:
    return ("+" if round(value, decimals) > 0 else "") + number(value, decimals)


def interval(effect: Mapping[str, float], decimals: int = 1) -> str:
    """With one more decimal where rounding would merge the ends, or hide an end's sign."""
    low, high = effect["low"], effect["high"]
    decimals += len({round(low, decimals), round(high, decimals), 0}) < 3
    return f"95% interval {signed(low, decimals)} to {signed(high, decimals)}"


def face_points(count: int, colour: str = ACCENT) -> Spec:
    """The mark for `count` faces: the more there are, the smaller and fainter."""
    size, opacity = (55, 0.6) if count <= 300 else (24, 0.4)
    return {
        "type": "circle",
        "size": size,
        "opacity": opacity,
        "color": colour,
        "cursor": "pointer",
    }

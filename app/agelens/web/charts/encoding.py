"""Short ways to write the parts that most specs share."""

from collections.abc import Mapping, Sequence
from typing import Any

from agelens.web.charts.chart import Spec
from agelens.web.charts.theme import SERIES


def quantity(field: str, title: str | None = None, **more: Any) -> Spec:
    titled = {} if title is None else {"title": title}
    return {"field": field, "type": "quantitative", **titled, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """In the order of the rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def colours(field: str, labels: Sequence[str], palette: Sequence[str] = SERIES) -> Spec:
    scale = {"domain": list(labels), "range": list(palette[: len(labels)])}
    return category(field, scale=scale)


def tooltip(columns: Mapping[str, str]) -> list[Spec]:
    """Shows values as they are, so round them first."""
    return [{"field": field, "title": title} for field, title in columns.items()]

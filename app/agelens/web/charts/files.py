"""A chart as a file: SVG, PNG or PDF with its title and sentence, or its table as CSV."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, cast, get_args

from agelens.errors import InvalidInput
from agelens.services.spreadsheets import csv_text
from agelens.web.charts import drawing, theme
from agelens.web.charts.chart import Chart, Spec

Format = Literal["svg", "png", "pdf", "csv"]
MEDIA_TYPES: dict[Format, str] = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "csv": "text/csv",
}
_WIDTH = 720
_SENTENCE_CHARACTERS = 115  # as many as fit that width


def format_of(path: Path) -> Format:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in get_args(Format):
        raise InvalidInput(f"A chart's file must end in .svg, .png, .pdf or .csv: {path.name}")
    return cast(Format, suffix)


def write(chart: Chart, path: Path) -> None:
    path.write_bytes(render(chart, format_of(path)))


def render(chart: Chart, kind: Format) -> bytes:
    if kind == "csv":
        return _table(chart)
    subtitle = textwrap.wrap(chart.sentence, _SENTENCE_CHARACTERS)
    heading = {"title": {"text": chart.title, "subtitle": subtitle}, "padding": 16}
    return drawing.draw([_on_paper(chart) | heading], kind)[0]


def bare_svgs(charts: Sequence[Chart]) -> list[bytes]:
    """For a document that sets the titles and sentences itself."""
    return drawing.draw([_on_paper(chart) for chart in charts], "svg")


def _on_paper(chart: Chart) -> Spec:
    return theme.on_paper(chart.vega_lite()) | {"width": _WIDTH}


def _table(chart: Chart) -> bytes:
    rows = ([row.get(field) for field in chart.columns] for row in chart.rows)
    return csv_text([chart.columns, *rows]).encode("utf-8-sig")  # the mark is for Excel's accents

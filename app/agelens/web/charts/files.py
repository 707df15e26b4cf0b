"""A chart as a file: SVG, PNG or PDF with its title and sentence, or its table as CSV."""

import csv
import io
import textwrap
from pathlib import Path
from typing import Literal, cast, get_args

from agelens.errors import InvalidInput
from agelens.services.intake.tables.formulas import escape_formula
from agelens.web.charts import theme
from agelens.web.charts.chart import Chart

Format = Literal["svg", "png", "pdf", "csv"]
MEDIA_TYPES: dict[Format, str] = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "csv": "text/csv",
}
_WIDTH = 720
_SENTENCE_CHARACTERS = 115  # as many as fit that width
_PRINT_PPI = 300


def format_of(path: Path) -> Format:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in get_args(Format):
        raise InvalidInput(f"A chart's file must end in .svg, .png, .pdf or .csv: {path.name}")
    return cast(Format, suffix)


def write(chart: Chart, path: Path) -> None:
    path.write_bytes(render(chart, format_of(path)))


def render(chart: Chart, kind: Format, *, titled: bool = True) -> bytes:
    if kind == "csv":
        return _table(chart)
    import vl_convert

    spec = theme.on_paper(chart.vega_lite()) | {"width": _WIDTH}
    if titled:
        subtitle = textwrap.wrap(chart.sentence, _SENTENCE_CHARACTERS)
        spec |= {"title": {"text": chart.title, "subtitle": subtitle}, "padding": 16}
    svg = vl_convert.vegalite_to_svg(spec, vl_version="6.4", allowed_base_urls=[])
    if kind == "svg":
        return svg.encode()
    return (
        vl_convert.svg_to_pdf(svg) if kind == "pdf" else vl_convert.svg_to_png(svg, ppi=_PRINT_PPI)
    )


def _table(chart: Chart) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(escape_formula, chart.columns))
    for row in chart.rows:
        cells = (row.get(field) for field in chart.columns)
        writer.writerow(escape_formula(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads accents

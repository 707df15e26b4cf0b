"""The look of charts. Colours name CSS variables, which a page and a file each fill in."""

import re
from functools import cache
from typing import Any

from agelens.assets import STATIC

ACCENT = "var(--accent)"
SECOND = "var(--second)"
INK = "var(--ink)"
MUTED = "var(--muted)"
LINE = "var(--line)"
FAINT = "var(--control-line)"
SURFACE = "var(--surface)"
DANGER = "var(--danger)"
SERIES = [ACCENT, SECOND, *(f"var(--series-{number})" for number in range(3, 7))]

_TEXT = {"labelColor": MUTED, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12}
CONFIG: dict[str, Any] = {
    "font": "var(--font)",
    "background": SURFACE,
    "padding": 4,
    "aria": False,  # the sentence and the table speak for a chart; a label on each point does not
    "view": {"stroke": None},
    "mark": {"color": ACCENT},
    "line": {"strokeWidth": 2.25, "strokeCap": "round", "strokeJoin": "round"},
    "rule": {"color": FAINT},
    "text": {"color": INK, "fontSize": 12},
    "range": {"category": SERIES, "ramp": ["var(--accent-soft)", ACCENT]},
    "axis": {
        **_TEXT,
        "titleFontWeight": 500,
        "titlePadding": 10,
        "labelPadding": 6,
        "domainColor": FAINT,
        "gridColor": LINE,
        "ticks": False,
    },
    "axisX": {"grid": False, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 6},
    "axisY": {"domain": False},
    "axisXQuantitative": {"tickCount": {"expr": "ceil(width / 70)"}},
    "legend": {
        **_TEXT,
        "titleFontWeight": 500,
        "orient": "top",
        "labelLimit": 220,
        "symbolOpacity": 1,
        "offset": 10,
    },
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "fontWeight": 600,
        "offset": 14,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
        "subtitleLineHeight": 16,
        "subtitlePadding": 6,
    },
}


def on_paper(value: Any) -> Any:
    """A spec with the light theme's values in place of its variables."""
    if isinstance(value, dict):
        return {key: item if key == "datasets" else on_paper(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [on_paper(item) for item in value]
    return _for_paper().get(value, value) if isinstance(value, str) else value


def light_css() -> str:
    return ":root {" + "".join(f"{name}: {value};" for name, value in _light().items()) + "}\n"


@cache
def _for_paper() -> dict[str, str]:
    values = _light() | {"--font": "Helvetica, Arial, sans-serif"}  # faces that every reader has
    return {f"var({name})": value for name, value in values.items()}


def _light() -> dict[str, str]:
    """The first value that the style sheets give each variable is the light theme's."""
    css = "".join((STATIC / name).read_text("utf-8") for name in ("theme.css", "charts.css"))
    return dict(reversed(re.findall(r"^\s*(--[\w-]+): (.+);$", css, re.MULTILINE)))

"""Which charts a report holds, by section, each with its picture."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.services.analysis import stored
from agelens.services.models import history
from agelens.web.charts import files, registry
from agelens.web.charts.registry import Figure

_MOST_SPLITS = 8
_STANDARD_COLUMNS = {("face", "condition"), ("face", "real_age"), ("rater", "own_age")}


@dataclass(frozen=True)
class Printed:
    figure: Figure
    picture: str  # a data address, or nothing for a chart that is missing


def choose(session: Session, study: Study, *, faces: bool) -> dict[str, list[Figure]]:
    def figure(name: str, **options: object) -> Figure:
        return registry.figure(session, study, name, **options)

    def value(name: str, key: str) -> list[Any]:
        return (stored.get(session, study.id, name).value or {key: []})[key]

    splits = [each for each in value("splits", "splits") if _may_show(each, study, faces=faces)]
    pairs = range(len(value("paired", "comparisons")))
    of_model = registry.in_report("model") if history.active(session, study.id) else []
    optional = {
        "splits": [
            figure("variance", against="real"),
            *(figure("variance-split", split=each["name"]) for each in splits[:_MOST_SPLITS]),
        ],
        "reliability": [figure("raters-needed"), figure("raters-by-age")],
        "age_gap": [figure("age-gap"), figure("age-gap", adjusted="yes")],
        "model": [figure(name, column=None if faces else "condition") for name in of_model],
    }
    return {
        "ages": [figure("ages")],
        "variance": [figure("variance")],
        "paired": [figure("paired", pair=pair) for pair in pairs],
        "biases": [figure("own-age"), figure("previous-face")],
        **{name: [each for each in found if each.chart] for name, found in optional.items()},
    }


def print_all(sections: dict[str, list[Figure]]) -> dict[str, list[Printed]]:
    charts = [each.chart for figures in sections.values() for each in figures if each.chart]
    pictures = (data_address(svg, "image/svg+xml") for svg in files.bare_svgs(charts))
    return {
        name: [Printed(each, next(pictures) if each.chart else "") for each in figures]
        for name, figures in sections.items()
    }


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _may_show(split: dict[str, str], study: Study, *, faces: bool) -> bool:
    """Group labels are users' text, which may name the person in a photo, or a rater."""
    if (split["by"], split["column"]) in _STANDARD_COLUMNS:
        return True
    if split["by"] == "face":
        return faces
    return any(each.choices and each.label == split["column"] for each in study.settings.questions)

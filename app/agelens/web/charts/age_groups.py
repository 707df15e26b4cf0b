"""The age group classifier's confusion matrix, and the two errors of an age check."""

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import InvalidInput, NotEnoughData
from agelens.services.age_groups import age_check, overview
from agelens.services.validation import validated
from agelens.terms import MAX_AGE
from agelens.web.charts.chart import Chart
from agelens.web.charts.encoding import category, colours, quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import ACCENT, MUTED
from agelens.wording import plural

_YEARS_CHARTED = 20


@chart("age-group-confusion", "Confusion matrix", report="model")
def confusion(session: Session, study: Study, *, kind: str = "") -> Chart:
    run = overview.classifier(session, study.id)
    report, labels = run.report, run.groups.labels
    kind = kind or str(report.chosen)
    if kind not in report.accuracy:
        raise InvalidInput("The kind of model is “local” or “global”.")
    rows = [
        {
            "group": label,
            "predicted": predicted,
            "faces": count,
            "percent": round(100 * count / sum(counts), 1) if count else 0.0,
        }
        for label, counts in zip(labels, report.accuracy[kind].confusion, strict=True)
        for predicted, count in zip(labels, counts, strict=True)
    ]
    own = f"Group by {report.source} age"
    columns = {"group": own, "predicted": "Predicted", "faces": "Faces", "percent": "% of group"}
    tilt = {"expr": f"width < {42 * len(labels)} ? -60 : 0"}
    every_label = {"labelOverlap": False, "labelAngle": tilt}
    # Shading by opacity keeps the counts legible in either theme.
    shade = quantity("percent", scale={"domain": [0, 100], "range": [0.03, 0.65]}, legend=None)
    return Chart(
        title="Confusion matrix of age groups",
        sentence=(
            f"Where the {kind} models put {plural(sum(report.counts), 'face')}, each without "
            "having seen that person. Shading is the share of the row."
        ),
        spec={
            "encoding": {
                "x": category("predicted", "Predicted group", axis=every_label),
                "y": category("group", own),
                "tooltip": tooltip(columns),
            },
            "layer": [
                {"mark": {"type": "rect", "color": ACCENT}, "encoding": {"opacity": shade}},
                {
                    "transform": [{"filter": "datum.faces > 0"}],
                    "mark": "text",
                    "encoding": {"text": quantity("faces")},
                },
            ],
        },
        rows=rows,
        columns=columns,
        height=max(280, 26 * len(labels)),
        decimals=1,
    )


@chart("age-check", "Age check")
def check(
    session: Session,
    study: Study,
    *,
    comparison: str = "",
    legal_age: str = "18",
    challenge_age: str = "25",
) -> Chart:
    ages = validated(age_check.Ages, {"legal_age": legal_age, "challenge_age": challenge_age})
    available = age_check.comparisons(session, study.id)
    chosen = next((each for each in available if comparison in ("", each.key)), None)
    if chosen is None:
        raise NotEnoughData("No face has both ages that this check compares.")
    return of_comparison(chosen, ages)


def of_comparison(chosen: age_check.Comparison, ages: age_check.Ages) -> Chart:
    legal = ages.legal_age
    names = f"Under {legal}, passed", f"{legal}+, challenged"
    last = min(max(legal + _YEARS_CHARTED, ages.challenge_age + 5), MAX_AGE)
    rows = [
        {
            "challenge_age": errors.challenge_age,
            "error": name,
            "percent": round(100 * share.value, 1),
            "low": round(100 * share.low, 1),
            "high": round(100 * share.high, 1),
            "faces": share.total,
        }
        for errors in (chosen.errors(legal, age) for age in range(legal, last + 1))
        for name, share in zip(names, (errors.younger_passed, errors.older_challenged), strict=True)
        if share
    ]
    columns = {
        "challenge_age": "Challenge age",
        "error": "Error",
        "percent": "%",
        "low": "Low",
        "high": "High",
        "faces": "Of faces",
    }
    colour = colours("error", names) | {"legend": {"symbolOpacity": 1}}
    band = {"y": quantity("low", "% of faces"), "y2": {"field": "high"}, "color": colour}
    line = {"y": quantity("percent"), "color": colour, "tooltip": tooltip(columns)}
    return Chart(
        title=chosen.title,
        sentence=(
            "Both errors as the challenge age rises, with 95% intervals, on "
            f"{plural(len(chosen.truth), 'face')}."
        ),
        spec={
            "encoding": {
                "x": quantity(
                    "challenge_age", "Challenge age", scale={"zero": False, "nice": False}
                )
            },
            "layer": [
                {"mark": {"type": "area", "opacity": 0.15}, "encoding": band},
                {"mark": {"type": "line", "point": {"size": 22}}, "encoding": line},
                {
                    "data": {"name": "chosen"},
                    "mark": {"type": "rule", "color": MUTED, "strokeDash": [4, 4]},
                },
            ],
        },
        rows=rows,
        columns=columns,
        datasets={"chosen": [{"challenge_age": ages.challenge_age}]},
        decimals=1,
    )

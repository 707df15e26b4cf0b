"""What moves a guess besides the face: the rater's own age, and the face before."""

from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.web.charts.chart import Chart, Spec
from agelens.web.charts.common import interval, required, signed
from agelens.web.charts.encoding import quantity, tooltip
from agelens.web.charts.registry import chart
from agelens.web.charts.theme import ACCENT
from agelens.wording import plural

_OWN_AGE, _PREVIOUS_FACE = "Own-age bias", "Pull of the previous face"
_COLUMNS = {"value": "Years per decade", "low": "95% from", "high": "95% to", "p": "p"}


@chart("own-age", _OWN_AGE)
def own_age(session: Session, study: Study) -> Chart:
    return _effect(
        _OWN_AGE,
        required(session, study, "own_age"),
        "With each 10 years between a rater's age and a face's, the error of a guess changes by",
        "Raters are more accurate near their own age.",
        "Raters are less accurate near their own age.",
    )


@chart("previous-face", _PREVIOUS_FACE)
def previous_face(session: Session, study: Study) -> Chart:
    return _effect(
        _PREVIOUS_FACE,
        required(session, study, "previous_face"),
        "With each 10 years older that the face before looked, a guess changes by",
        "Guesses are drawn towards the face before.",
        "Guesses are pushed away from the face before.",
    )


def _effect(title: str, found: dict[str, Any], lead: str, above: str, below: str) -> Chart:
    effect = found["per_decade"]
    unclear = "The interval includes zero, so these ratings show no clear effect."
    verdict = above if effect["low"] > 0 else below if effect["high"] < 0 else unclear
    reach = 1.25 * max(-effect["low"], effect["high"], 0.1)
    across: Spec = {"title": "Years of change per decade", "scale": {"domain": [-reach, reach]}}
    bar = {"type": "rule", "color": ACCENT, "strokeWidth": 3, "strokeCap": "round"}
    return Chart(
        title,
        f"{lead} {signed(effect['value'], 2)} years ({interval(effect, 2)}). {verdict} It rests "
        f"on {plural(found['n_ratings'], 'rating')} by {plural(found['n_raters'], 'rater')}.",
        {
            "layer": [
                {"mark": {"type": "rule", "strokeDash": [4, 3]}, "encoding": {"x": {"datum": 0}}},
                {
                    "mark": bar,
                    "encoding": {"x": quantity("low", **across), "x2": {"field": "high"}},
                },
                {
                    "mark": {"type": "circle", "size": 160, "opacity": 1},
                    "encoding": {"x": quantity("value"), "tooltip": tooltip(_COLUMNS)},
                },
            ]
        },
        [{name: round(effect[name], 4) for name in _COLUMNS}],
        _COLUMNS,
        height=70,
        decimals=3,
    )

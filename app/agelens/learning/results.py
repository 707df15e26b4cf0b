"""What training reports about a model. Plain values, stored as JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Score:
    """Errors against the perceived age: out of fold, rater noise removed, with 95% intervals."""

    label: str
    n_faces: int
    mae: float
    mae_low: float
    mae_high: float
    wmse: float
    wmse_low: float
    wmse_high: float
    raw_mae: float  # against the ratings as they are, noise included


@dataclass(frozen=True)
class CurvePoint:
    n_ratings: int
    score: Score


@dataclass(frozen=True)
class Report:
    n_faces: int
    n_rated: int
    n_ratings: int
    settings: dict[str, Any]
    overall: Score
    panel: Score | None  # on the random panel alone
    brackets: list[Score]
    unfocused: list[Score]  # by bracket, of the same model without its focus; empty if it has none
    learning_curve: list[CurvePoint]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "overall": Score(**values["overall"]),
            "panel": values["panel"] and Score(**values["panel"]),
            "brackets": [Score(**score) for score in values["brackets"]],
            "unfocused": [Score(**score) for score in values["unfocused"]],
            "learning_curve": [
                CurvePoint(point["n_ratings"], Score(**point["score"]))
                for point in values["learning_curve"]
            ],
        }
        return cls(**(values | nested))

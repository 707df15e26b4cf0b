"""Faces as cards, each with a small histogram of its guesses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from agelens.services import gallery

_BIN_YEARS = 2
_LAST_BIN = 100 // _BIN_YEARS - 1
_HEIGHT = 20


@dataclass(frozen=True)
class Card:
    face: Any  # a row of the gallery
    bars: str  # an SVG path, 100 years wide and 20 high


def cards(session: Session, faces: Sequence[Any]) -> list[Card]:
    guesses = gallery.guesses(session, [face.id for face in faces])
    return [Card(face, _bars(guesses.get(face.id, []))) for face in faces]


def _bars(guesses: Sequence[tuple[float, int]]) -> str:
    bins: Counter[int] = Counter()
    for age, count in guesses:
        bins[min(int(age // _BIN_YEARS), _LAST_BIN)] += count
    unit = _HEIGHT / max([2, *bins.values()])
    return "".join(
        f"M{_BIN_YEARS * at} {_HEIGHT}v-{max(count * unit, 1):.1f}h1.7V{_HEIGHT}z"
        for at, count in sorted(bins.items())
    )

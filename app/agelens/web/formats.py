"""How pages write numbers and times."""

import math
from collections.abc import Callable
from datetime import datetime

from agelens.clock import now
from agelens.wording import plural

MISSING = "–"


def number(value: float | None, decimals: int = 0) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:z,.{decimals}f}".replace("-", "−")


def years(value: float | None) -> str:
    return number(value, 1)


def percent(fraction: float | None, decimals: int = 0) -> str:
    text = number(None if fraction is None else 100 * fraction, decimals)
    return text if text == MISSING else f"{text}%"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return plural(round(seconds / length), unit)
    return plural(round(seconds), "second")


def ago(moment: datetime | None) -> str:
    if moment is None:
        return MISSING
    seconds = (now() - moment).total_seconds()
    return "just now" if seconds < 5 else f"{duration(seconds)} ago"


def timestamp(moment: datetime | None) -> str:
    return MISSING if moment is None else f"{moment:%Y-%m-%d %H:%M} UTC"


def in_words(value: object) -> str:
    """Any JSON value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        value = ", ".join(in_words(part) for part in parts if part != [])
    return "nothing" if value in (None, "") else str(value)


_ALL = (number, years, percent, plural, duration, ago, timestamp, in_words)
FILTERS: dict[str, Callable[..., str]] = {each.__name__: each for each in _ALL}

"""What a cell's text means. Each parser gives None for a missing value, or raises ValueError."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from agelens.services.intake import limits
from agelens.services.intake.text import clean, fold
from agelens.terms import MAX_AGE, MAX_INTEGER

MAX_REAL_AGE = 125

_NO_VALUE = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!"}
# "None" is a fine name for a condition, but is no number.
_NO_NUMBER = _NO_VALUE | {"none", "n.a.", "nat", "-", "--", "–", "—", ".", "?", "missing"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?")
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"], True)
_TRUTH |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux"], False)
_PHOTO_EXTENSION = re.compile(r"\.(jpe?g|jfif|png|webp|hei[cf]|avif|tiff?|bmp|gif|mpo)$", re.I)
_WRITTEN_WITH = {
    point: re.compile(
        rf"-?(0|[1-9]\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{point}]\d+)?(e[+-]\d\d?)?", re.A
    )
    for point, group in (".,", ",.")
}


def is_missing(cell: str) -> bool:
    return fold(clean(cell)) in _NO_NUMBER


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(fold(clean(cell))))


def without_extension(name: str) -> str:
    return _PHOTO_EXTENSION.sub("", name)


def is_photo_name(cell: str) -> bool:
    return bool(_PHOTO_EXTENSION.search(cell.strip()))


def number(cell: str) -> float | None:
    if is_missing(cell):
        return None
    if not is_number(cell):
        raise ValueError("is not a number")
    return float(fold(clean(cell)).replace(",", "."))


def age(cell: str, oldest: int = MAX_AGE) -> float | None:
    years = number(cell)
    if years is not None and not 0 <= years <= oldest:
        raise ValueError(f"is not an age from 0 to {oldest}")
    return years


def real_age(cell: str) -> float | None:
    return age(cell, MAX_REAL_AGE)


def count(cell: str) -> int | None:
    if cell.isdecimal() and len(cell) < 10:
        return int(cell)
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell.strip()):
        raise ValueError("could hold a decimal mark or a thousands mark: write it without")
    value = number(cell)
    if value is not None and not 0 <= value < MAX_INTEGER:
        raise ValueError("is negative or too large")
    return None if value is None else round(value)


def flag(cell: str) -> bool:
    if is_missing(cell):
        return False
    if (truth := _TRUTH.get(fold(clean(cell)))) is None:
        raise ValueError("is neither true nor false")
    return truth


def moment(cell: str) -> datetime | None:
    """A time in UTC. 01/02/2027 is refused, since it is either of two days."""
    try:
        time = datetime.fromisoformat(cell.strip().removesuffix(" UTC"))
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError):
        if is_missing(cell):
            return None
        raise ValueError("is not a time like 2027-01-31 14:05:00") from None


def text(cell: str, longest: int = limits.MAX_TEXT_LENGTH) -> str | None:
    value = clean(cell).replace("\xa0", " ")  # or one group would pass for two
    if len(value) > longest:
        raise ValueError(f"is longer than {longest:,} characters")
    return None if fold(value) in _NO_VALUE else value


def plain_numbers(values: set[str]) -> dict[str, str]:
    """Respell a column of numbers, such as 1.234,50, in the one way that all of them allow.

    A column that holds any text, or that reads differently with a decimal point and with a
    decimal comma (a lone 1,234), is left as it was typed: the result is then empty.
    """
    readings = [
        {value: _plain(fold(value), point) for value in values}
        for point, pattern in _WRITTEN_WITH.items()
        if all(pattern.fullmatch(fold(value)) for value in values)
    ]
    return readings[0] if readings and readings[0] == readings[-1] else {}


def _plain(value: str, point: str) -> str:
    digits = format(Decimal(re.sub(rf"[^\de+\-{point}]", "", value).replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits

"""An age as a person types it."""

import re
import unicodedata

from agelens.errors import InvalidInput
from agelens.terms import MAX_AGE, MIN_AGE

_NUMBER = re.compile(r"\d{1,3}([.,]\d{1,2})?")


def parse_age(typed: object) -> float:
    """Takes a number, or text with full-width digits or a decimal comma."""
    if isinstance(typed, str):
        text = unicodedata.normalize("NFKC", typed).strip()
        typed = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
    if isinstance(typed, bool) or not isinstance(typed, int | float):
        raise InvalidInput(f"The age must be a number from {MIN_AGE} to {MAX_AGE}.")
    if not MIN_AGE <= typed <= MAX_AGE:
        raise InvalidInput(f"The age must be from {MIN_AGE} to {MAX_AGE}.")
    return float(typed)

"""The names of raters, persons and conditions, which people spell in more than one way."""

import re
from collections.abc import Iterable

from agelens.services.intake import limits
from agelens.services.intake.tables import cells
from agelens.services.intake.text import fold


def label_key(label: str) -> str:
    """Equal for spellings of one label: After and after., or 007 and a spreadsheet's 7."""
    key = " ".join(fold(label).rstrip(".").split())
    return (key.lstrip("0") or "0") if key.isdecimal() else key


class Labels:
    """Gives each label the study's spelling of it, or else the table's first."""

    def __init__(self, in_study: Iterable[str] = ()) -> None:
        self._in_study = set(in_study)
        self._spelling = {label_key(label): label for label in sorted(self._in_study)}
        self.respelt: dict[str, str] = {}

    def parse(self, cell: str) -> str | None:
        label = cells.text(cell, limits.MAX_LABEL_LENGTH)
        if label is None or label in self._in_study:
            return label
        label = re.sub(r"^(\d+)\.0$", r"\1", label)  # pandas, in a column that has gaps
        key = label_key(label)
        # A spreadsheet drops the zeros of a whole column, so 007 and 7 in one table are two.
        keep = self._spelling.get if key.isdecimal() else self._spelling.setdefault
        kept = label if label in self._in_study else keep(key, label)
        if kept != label:
            self.respelt[label] = kept
        return kept

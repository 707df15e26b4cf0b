"""A spreadsheet runs a CSV cell that starts like a formula. An apostrophe in front stops it."""

import csv
import io
import re
from collections.abc import Iterable

# Text that already starts with apostrophes gets one more, so that reading undoes writing exactly.
FORMULA = r"'*[=+\-@\t\r]"
_is_formula = re.compile(FORMULA).match


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    lines = []
    for row in rows:
        # Row by row, as the writer quotes only those line breaks that it ends its own lines with.
        csv.writer(line := io.StringIO()).writerow(map(_escaped, row))
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell

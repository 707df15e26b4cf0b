"""A spreadsheet runs a CSV cell that starts like a formula. An apostrophe in front stops it."""

import re

# Text that already starts with apostrophes gets one more, so that reading undoes writing exactly.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

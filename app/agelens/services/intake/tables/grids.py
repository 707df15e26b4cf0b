"""The ways in which a file could be rows of text: one for each separator, or for each sheet."""

import codecs
import csv
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from agelens.errors import InvalidInput
from agelens.services.intake import archives, limits
from agelens.services.intake.text import decode
from agelens.services.spreadsheets import unescape_formula
from agelens.wording import quoted

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ZIP_SIGNATURE, _OLD_OFFICE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NOT_A_WORKBOOK = "The file is damaged or is not an xlsx workbook. Save it as xlsx or CSV."


@dataclass(frozen=True)
class Grid:
    description: str
    rows: Callable[[], Iterator[list[str]]]
    sheet: str | None = None


def file_grids(data: bytes, encoding: str | None = None) -> list[Grid]:
    limits.check_size("The table", len(data), limits.MAX_TABLE_BYTES)
    if data.startswith(_OLD_OFFICE_SIGNATURE):
        raise InvalidInput(
            "This is an old xls workbook, or one with a password. Save it as plain xlsx or CSV."
        )
    if data.startswith(_ZIP_SIGNATURE):
        return _sheets(data)
    try:
        codecs.lookup(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise InvalidInput(f"There is no text encoding {quoted(encoding or '')}.") from error
    try:
        text, used = decode(data, legacy="windows-1252", encoding=encoding)
    except UnicodeError:
        raise InvalidInput(
            f"The text's encoding is not {encoding or 'Unicode or Western European'}. Choose its "
            "encoding, such as cp932 for Japanese, or save the table as xlsx or as CSV UTF-8."
        ) from None
    # StringIO would hold four bytes a character. Fixed-width exports pad with NULs.
    utf8 = text.replace("\0", "").encode(errors="replace")
    return [
        Grid(f"{used} text with {name}", partial(_text_rows, utf8, separator))
        for separator, name in _SEPARATORS.items()
    ]


def records_grid(records: Iterable[Mapping[str, object]]) -> Grid:
    records = list(records)
    header = list(dict.fromkeys(key for record in records for key in record))

    def rows() -> Iterator[list[str]]:
        yield header
        for record in records:
            yield [_as_text(record.get(key)) for key in header]

    return Grid("records", rows)


def _text_rows(utf8: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")
    # Unless strict, one unclosed quote would swallow the rest of the file.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    has_escapes = b"'" in utf8
    done = 0
    try:
        for row in reader:
            yield list(map(unescape_formula, row)) if has_escapes else row
            done += 1
    except csv.Error as error:
        raise InvalidInput(
            f"Row {done + 1} cannot be read ({error}). Look for a stray quotation mark."
        ) from error


def _sheets(data: bytes) -> list[Grid]:
    from openpyxl import load_workbook

    unpacked = sum(entry.file_size for entry in archives.open_archive(io.BytesIO(data)).infolist())
    limits.check_size("Unpacked, the workbook", unpacked, limits.MAX_WORKBOOK_BYTES)
    try:
        # Its warnings are about styles and extensions, which do not matter here.
        with warnings.catch_warnings(action="ignore"):
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InvalidInput(_NOT_A_WORKBOOK) from error
    return [
        Grid(f"sheet {quoted(sheet.title)}", partial(_sheet_rows, sheet), sheet.title)
        for sheet in workbook.worksheets
        if sheet.sheet_state == "visible"
    ]


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    try:
        for row in sheet.iter_rows(values_only=True):
            yield [_as_text(value) for value in row]
    except Exception as error:
        raise InvalidInput(_NOT_A_WORKBOOK) from error


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)

"""A table as CSV, JSON Lines, Parquet or xlsx, written a batch at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import IO, Any, Literal

from pydantic_core import to_json

from agelens.services.exports.columns import TYPE_NAMES, Table
from agelens.services.intake.tables.formulas import escape_formula

Format = Literal["csv", "xlsx", "parquet", "jsonl"]
Convert = Callable[[Any], Any]

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "jsonl": "application/jsonl",
}
MAX_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_BATCHES_A_ROW_GROUP = 100
_MOST_REMEMBERED = 2**16


def write(file: IO[bytes], file_format: Format, table: Table, notes: Sequence[str]) -> None:
    """Parquet and xlsx also carry the notes and the meaning of each column."""
    if file_format == "csv":
        _write_csv(file, table)
    elif file_format == "jsonl":
        for batch in records(table):
            file.write(b"".join(to_json(record) + b"\n" for record in batch))
    elif file_format == "parquet":
        _write_parquet(file, table, notes)
    else:
        _write_xlsx(file, table, notes)


def records(table: Table) -> Iterator[list[dict[str, Any]]]:
    """Batches of rows as JSON objects."""
    names = table.names
    for batch in _converted(table, {}):
        yield [dict(zip(names, row, strict=True)) for row in batch]


def _converted(table: Table, by_type: dict[type, Convert]) -> Iterator[Iterator[tuple[Any, ...]]]:
    """Batches of rows. Going column by column leaves the loops to `map` and `zip`."""
    converters = [by_type.get(column.type) for column in table.columns]
    for batch in table.batches:
        columns = zip(converters, batch, strict=True)
        converted = (map(convert, values) if convert else values for convert, values in columns)
        yield zip(*converted, strict=True)


def _write_csv(file: IO[bytes], table: Table) -> None:
    """Column by column, so that no Python code runs for most cells."""
    blank_if_none: Callable[[Any, Any], Any] = {None: ""}.get

    def as_they_are(values: Sequence[Any]) -> Iterable[Any]:
        return map(blank_if_none, values, values)

    converters: dict[type, Callable[[Sequence[Any]], Iterable[Any]]] = {
        str: _Cells(_text_cell).of,
        float: _Cells(lambda value: repr(value).removesuffix(".0")).of,
        bool: _Cells(lambda value: "true" if value else "false").of,
        int: as_they_are,
        datetime: as_they_are,
    }
    line = ",".join(["%s"] * len(table.columns)) + "\n"
    file.write((line % tuple(map(_text_cell, table.names))).encode())
    for batch in table.batches:
        columns = zip(table.columns, batch, strict=True)
        cells = (converters[column.type](values) for column, values in columns)
        file.write("".join(map(line.__mod__, zip(*cells, strict=True))).encode())


class _Cells(dict[Any, str]):
    """Names and ages come again and again, so each becomes a cell once."""

    def __init__(self, convert: Callable[[Any], str]) -> None:
        self._convert = convert

    def __missing__(self, value: Any) -> str:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        return self.setdefault(value, "" if value is None else self._convert(value))

    def of(self, values: Sequence[Any]) -> Iterable[str]:
        return map(self.__getitem__, values)


def _text_cell(text: str) -> str:
    cell = io.StringIO()
    csv.writer(cell).writerow([escape_formula(text)] if text else [])
    return cell.getvalue().removesuffix("\r\n")


def _write_parquet(file: IO[bytes], table: Table, notes: Sequence[str]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {
        str: pa.string(),
        int: pa.int64(),
        float: pa.float64(),
        bool: pa.bool_(),
        datetime: pa.timestamp("ms", "UTC"),
    }
    fields = [
        pa.field(c.name, types[c.type], metadata={"meaning": c.meaning}) for c in table.columns
    ]
    schema = pa.schema(fields, metadata={"notes": json.dumps(notes)})
    given = pa.schema(
        [(c.name, types[str if c.type is datetime else c.type]) for c in table.columns]
    )
    batches = (pa.record_batch(list(batch), schema=given).cast(schema) for batch in table.batches)
    with ParquetWriter(file, schema) as writer:
        while group := list(islice(batches, _BATCHES_A_ROW_GROUP)):
            writer.write_table(pa.Table.from_batches(group))


def _write_xlsx(file: IO[bytes], table: Table, notes: Sequence[str]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet, about = book.create_sheet(table.name), book.create_sheet("about")

    def as_text(text: str | None) -> Any:
        if text is None:
            return None
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
        cell.data_type = "s"  # or "=..." would be a formula and "#N/A" an error
        return cell

    def as_time(text: str | None) -> datetime | None:
        return None if text is None else datetime.fromisoformat(text.removesuffix("Z"))

    sheet.freeze_panes = "A2"
    sheet.append([as_text(name) for name in table.names])
    for batch in _converted(table, {str: as_text, datetime: as_time}):
        for row in batch:
            sheet.append(row)
    described = [(c.name, TYPE_NAMES[c.type], c.meaning) for c in table.columns]
    for line in [*([note] for note in notes), ("column", "type", "meaning"), *described]:
        about.append([as_text(text) for text in line])
    book.save(file)

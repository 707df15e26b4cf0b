"""A table as CSV, JSON Lines, Parquet or xlsx, written a batch at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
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
    for batch in _converted(table, {datetime: _iso_time}):
        yield [dict(zip(names, row, strict=True)) for row in batch]


def _converted(table: Table, by_type: dict[type, Convert]) -> Iterator[Iterator[tuple[Any, ...]]]:
    """Batches of rows. Going column by column leaves the loops to `map` and `zip`."""
    converters = [by_type.get(column.type) for column in table.columns]
    for batch in table.batches:
        columns = zip(converters, batch, strict=True)
        converted = (map(convert, values) if convert else values for convert, values in columns)
        yield zip(*converted, strict=True)


def _iso_time(moment: datetime | None) -> str | None:
    # Always the same number of digits, or pandas cannot find one format for the column.
    return None if moment is None else moment.isoformat("T", "milliseconds") + "Z"


def _write_csv(file: IO[bytes], table: Table) -> None:
    """Names and ages come again and again, so each becomes a cell once."""
    remembered = lru_cache(2**16)
    converters: dict[type, Convert] = {
        str: remembered(_text_cell),
        float: remembered(lambda value: "" if value is None else repr(value).removesuffix(".0")),
        int: lambda value: "" if value is None else f"{value}",
        bool: {True: "true", False: "false", None: ""}.get,
        datetime: lambda moment: _iso_time(moment) or "",
    }
    for rows in chain([[map(_text_cell, table.names)]], _converted(table, converters)):
        file.write("\n".join(map(",".join, rows)).encode() + b"\n")


def _text_cell(text: str | None) -> str:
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
    batches = (pa.record_batch(list(batch), schema=schema) for batch in table.batches)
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

    sheet.freeze_panes = "A2"
    sheet.append([as_text(name) for name in table.names])
    for batch in _converted(table, {str: as_text}):
        for row in batch:
            sheet.append(row)
    described = [(c.name, TYPE_NAMES[c.type], c.meaning) for c in table.columns]
    for line in [*([note] for note in notes), ("column", "type", "meaning"), *described]:
        about.append([as_text(text) for text in line])
    book.save(file)

"""Writing a table a batch at a time. Arrow is slow to import, so import this when it is needed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv
from pydantic_core import to_json

from agelens.services.exports.formats import Format
from agelens.services.exports.table import TYPE_NAMES, Table
from agelens.services.spreadsheets import FORMULA, csv_text

_TIME = pa.timestamp("ms", "UTC")
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), datetime: _TIME}
_BATCHES_A_ROW_GROUP = 50


def write(file: IO[bytes], file_format: Format, table: Table, notes: Sequence[str]) -> None:
    """Parquet and xlsx also carry the notes and the meaning of each column."""
    if file_format == "csv":
        _write_csv(file, table)
    elif file_format == "jsonl":
        for batch in records(table):
            file.write(b"\n".join([*map(to_json, batch), b""]))
    elif file_format == "parquet":
        _write_parquet(file, table, notes)
    else:
        _write_xlsx(file, table, notes)


def records(table: Table) -> Iterator[list[dict[str, Any]]]:
    """Batches of rows as JSON objects."""
    names = table.names
    for batch in _batches(table):
        columns = (_with_iso_times(column).to_pylist() for column in batch.columns)
        yield [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _schema(table: Table) -> pa.Schema:
    return pa.schema(
        pa.field(c.name, _TYPES[c.type], metadata={"meaning": c.meaning}) for c in table.columns
    )


def _batches(table: Table) -> Iterator[pa.RecordBatch]:
    schema = _schema(table)
    return (pa.record_batch(list(batch), schema=schema) for batch in table.batches)


def _with_iso_times(column: pa.Array) -> pa.Array:
    if column.type != _TIME:
        return column
    # Several times faster than strftime, which looks up the zone for each value.
    text = column.cast(pa.timestamp("ms")).cast(pa.string())
    return pc.binary_join_element_wise(pc.replace_substring(text, " ", "T"), "Z", "")


def _write_csv(file: IO[bytes], table: Table) -> None:
    file.write(csv_text([table.names]).encode())
    for batch in _batches(table):
        cells, quoting = list(map(_with_iso_times, batch.columns)), "none"
        for index, column in enumerate(batch.columns):
            if column.type == pa.string() and _has(column, f'^{FORMULA}|[",\r\n]'):
                cells[index] = pc.replace_substring_regex(column, f"^{FORMULA}", r"'\0")
                quoting = "needed"  # to Arrow that means all text, so plain batches go without
        options = WriteOptions(include_header=False, quoting_style=quoting)
        write_csv(pa.record_batch(cells, names=table.names), file, options)


def _has(column: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def _write_parquet(file: IO[bytes], table: Table, notes: Sequence[str]) -> None:
    from pyarrow.parquet import ParquetWriter

    batches = _batches(table)
    with ParquetWriter(file, _schema(table).with_metadata({"notes": json.dumps(notes)})) as writer:
        while group := list(islice(batches, _BATCHES_A_ROW_GROUP)):
            writer.write_table(pa.Table.from_batches(group))


def _write_xlsx(file: IO[bytes], table: Table, notes: Sequence[str]) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    try:
        _fill(book, table, notes)
        book.save(file)
    finally:
        # openpyxl gathers each sheet in a temporary file, and removes only those that it saves.
        for sheet in book.worksheets:
            with suppress(Exception):  # the failure that left it open is the one to report
                if not sheet.closed:
                    sheet.close()
            with suppress(FileNotFoundError):
                sheet._writer.cleanup()


def _fill(book: Any, table: Table, notes: Sequence[str]) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    sheet, about = book.create_sheet(table.name), book.create_sheet("about")

    def as_text(text: str | None) -> Any:
        text = text and ILLEGAL_CHARACTERS_RE.sub("\ufffd", text)
        if not (text and text.startswith(("=", "#"))):
            return text
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or "=..." would be a formula and "#N/A" an error
        return cell

    def cells(column: pa.Array) -> list[Any]:
        if column.type == _TIME:  # a sheet knows no zones
            return column.cast(pa.timestamp("ms")).to_pylist()
        values = column.to_pylist()
        return list(map(as_text, values)) if column.type == pa.string() else values

    sheet.freeze_panes = "A2"
    sheet.append([as_text(name) for name in table.names])
    for batch in _batches(table):
        for row in zip(*map(cells, batch.columns), strict=True):
            sheet.append(row)
    described = [(c.name, TYPE_NAMES[c.type], c.meaning) for c in table.columns]
    for line in [*([note] for note in notes), ("column", "type", "meaning"), *described]:
        about.append([as_text(text) for text in line])

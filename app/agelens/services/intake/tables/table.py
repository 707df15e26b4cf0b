"""Find the table in a file: its sheet or separator, its header and the rows below."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from agelens.errors import InvalidInput
from agelens.services.intake.tables.cells import is_photo_name
from agelens.services.intake.tables.grids import Grid
from agelens.services.intake.tables.vocabulary import ROLES, Kind, column_key
from agelens.services.intake.text import clean, fold
from agelens.wording import listed, quoted

Form = Literal["long", "rater-columns", "image-columns"]

_HEADER_WITHIN, _SAMPLE_ROWS = 50, 200


@dataclass(frozen=True)
class TableOptions:
    """What the user says about a table. Whatever is left out is recognised."""

    columns: dict[str, str] = field(default_factory=dict)  # role to column; "" for none
    ignore: list[str] = field(default_factory=list)
    form: Form | None = None
    sheet: str | None = None
    encoding: str | None = None


def chosen_columns(choices: Iterable[str]) -> dict[str, str]:
    """From choices written as role=column."""
    columns = {}
    for choice in choices:
        role, equals, column = choice.partition("=")
        if not equals:
            raise InvalidInput(f"{quoted(choice)} should look like age=Guess: a role and a column.")
        columns[role.strip().lower().replace("-", "_")] = column
    return columns


@dataclass(frozen=True)
class Table:
    grid: Grid
    header_row: int  # counted from 1, as a spreadsheet shows it
    header: list[str]  # distinct names; "" for a column that has none
    sample: list[list[str]]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that holds anything, with its number, at least as wide as the header."""
        width = len(self.header)
        rows = enumerate(self.grid.rows(), start=1)
        _, header = next(islice(rows, self.header_row - 1, None))
        for number, row in rows:
            if row == header or not "".join(row).strip():  # joined files repeat their header
                continue
            if len(row) < width:
                row = row + [""] * (width - len(row))
            elif len(row) > width and self.grid.sheet is None and "".join(row[width:]).strip():
                raise InvalidInput(
                    f"Row {number} has more cells than the header has names: "
                    f"{listed(row, 12)}. Put quotation marks around a value that holds the "
                    "separator, such as a decimal comma."
                )
            yield number, row

    def reference(self, column: int) -> str:
        """How an option names a column: by its name, or else by its number."""
        return self.header[column] or str(column + 1)

    def error(self, number: int, column: int, value: str, problem: object) -> str:
        name = quoted(self.reference(column))
        return f"Row {number}, column {name}: {quoted(clean(value))} {problem}."


def find_table(grids: list[Grid], kind: Kind, options: TableOptions) -> Table:
    if options.sheet is not None:
        sheets = [grid.sheet for grid in grids if grid.sheet]
        grids = [grid for grid in grids if fold(grid.sheet or "") == fold(options.sheet)]
        if not grids:
            known = f" The sheets are {listed(sheets)}." if sheets else ""
            raise InvalidInput(f"There is no sheet {quoted(options.sheet)}.{known}")
    found = [best for grid in grids if (best := _best_header(grid, kind, options))]
    if not found:
        raise InvalidInput("The file is empty.")
    evidence, table = max(found, key=lambda pair: pair[0])
    rivals = [rival.grid.sheet or "" for other, rival in found if other[0] == evidence[0]]
    if table.grid.sheet and evidence[0] and len(rivals) > 1:
        raise InvalidInput(f"The sheets {listed(rivals)} could each be the table. Choose a sheet.")
    return table


def _best_header(
    grid: Grid, kind: Kind, options: TableOptions
) -> tuple[tuple[int, int, int], Table] | None:
    """The row most like a header. Titles and export notes above it name fewer columns."""
    head: list[list[str]] = []
    with suppress(InvalidInput):  # a wrong separator breaks quoting; a real fault comes up later
        for row in islice(grid.rows(), _HEADER_WITHIN + _SAMPLE_ROWS):
            head.append(row)
    filled = [index for index, row in enumerate(head) if "".join(row).strip()]
    if not filled:
        return None

    def evidence(index: int) -> tuple[int, int, int]:
        cells = [cell for cell in head[index] if cell.strip()]
        keys = set(map(column_key, cells))
        named = [
            role
            for role, ranks in ROLES[kind].items()
            if keys & ({column_key(options.columns.get(role, ""))} - {""}).union(*ranks)
        ]
        photos = sum(map(is_photo_name, cells))
        lists_images = "image" in named or photos > 1
        return (len(named) + (photos > 1) if lists_images else 0, len(named), len(cells) - photos)

    # Data starts at the first photo's name, unless that row is itself a header of photos.
    candidates = [index for index in filled if index < _HEADER_WITHIN] or filled[:1]
    start = max(candidates, key=evidence)
    if not evidence(start)[0]:
        first_photo = next((i for i in candidates if any(map(is_photo_name, head[i]))), None)
        above = [i for i in candidates if first_photo is None or i < first_photo]
        start = max(above or candidates[:1], key=evidence)
    header = _distinct([" ".join(clean(cell).split()) for cell in head[start]])
    sample = [(head[i] + [""] * len(header))[: len(header)] for i in filled if i > start]
    # Decimal commas split some rows too, but only the true separator splits them all alike.
    alike = sum(len(head[i]) == len(header) > 1 for i in filled if i >= start)
    return (*evidence(start)[:2], alike), Table(grid, start + 1, header, sample)


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[fold(name)] += 1
        result.append(f"{name} ({seen[fold(name)]})" if name and seen[fold(name)] > 1 else name)
    return result

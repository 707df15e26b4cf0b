"""Read a table's cells to the end, gathering what is wrong and what was passed over."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

from agelens.errors import InvalidInput
from agelens.services.intake.tables import cells
from agelens.services.intake.tables.layout import Layout
from agelens.services.intake.tables.matching import ImageMatcher
from agelens.services.intake.tables.table import Table
from agelens.services.intake.text import clean
from agelens.services.progress import Progress, silent
from agelens.wording import listed

T = TypeVar("T")

_MOST_ERRORS = 10


class Reader:
    def __init__(
        self, table: Table, layout: Layout, matcher: ImageMatcher, progress: Progress = silent
    ) -> None:
        if layout.problems:
            raise InvalidInput(" ".join(layout.problems))
        self.table, self.layout = table, layout
        self.match = cache(matcher.match)
        self.unknown_rows: Counter[str] = Counter()
        self.first_unknown_row: dict[str, int] = {}
        self._progress = progress
        self._known_rows = 0
        self._errors: list[str] = []

    def parse(self, parser: Callable[[str], T], number: int, column: int, cell: str) -> T | None:
        """The cell's value. A bad one is noted, and reading goes on to find a few more."""
        try:
            return parser(cell)
        except ValueError as problem:
            self.fail(self.table.error(number, column, cell, problem))
            return None

    def fail(self, message: str) -> None:
        if len(self._errors) == _MOST_ERRORS:
            self._errors.append("There are more errors further down.")
            self.finish()
        self._errors.append(message)

    def face(self, number: int, column: int, cell: str) -> int | None:
        face = self.parse(self.match, number, column, cell)
        if face is None:
            self.note_unknown(clean(cell), number)
        else:
            self._known_rows += 1
        return face

    def note_unknown(self, name: str, number: int) -> None:
        self.unknown_rows[name] += 1
        self.first_unknown_row.setdefault(name, number)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, row in self.table.rows():
            if number % 2_000 == 0:  # how many there are is known only at the end
                self._progress(number / (number + 200_000), f"Checking row {number:,}")
            yield number, row

    def rows_by_face(self) -> Iterator[tuple[int, list[str], int]]:
        """The number, cells and face of each row that names one of the study's images."""
        column = self.layout.roles["image"]
        used = [*self.layout.roles.values(), *self.layout.values]
        for position, (number, row) in enumerate(self.rows()):
            if row[column].strip():
                if (face := self.face(number, column, row[column])) is not None:
                    yield number, row, face
                continue
            is_units_row = position == 0 and not any(map(cells.is_number, row))
            if not is_units_row and not all(cells.is_missing(row[i]) for i in used):
                self.fail(self.table.error(number, column, "", "is empty, but the row has values"))

    def finish(self) -> None:
        if self._errors:
            raise InvalidInput("\n".join(["Nothing was imported.", *self._errors]))
        if self.unknown_rows and not self._known_rows:
            raise InvalidInput(
                f"The study has none of the table's images: {listed(list(self.unknown_rows))}. "
                "Import the photos first, or choose another image column."
            )
        if not self._known_rows:
            raise InvalidInput("The table has a header but no rows.")

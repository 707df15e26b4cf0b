"""A table on its way out: its columns, and its rows a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self

Batch = Sequence[Any]  # some rows, as a list or an Arrow array for each column in turn

TYPE_NAMES = {str: "text", int: "integer", float: "number", bool: "boolean", datetime: "time"}


class Column(NamedTuple):
    name: str
    type: type
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[Column]
    batches: Iterator[Batch]  # read as they are asked for, within the session that made the table

    @classmethod
    def of_rows(
        cls, name: str, columns: list[Column], batches: Iterable[Iterable[Sequence[Any]]]
    ) -> Self:
        return cls(name, columns, (list(zip(*rows, strict=True)) for rows in batches))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def added(columns: Sequence[Column], more: Sequence[Column]) -> list[Column]:
    """Users name some columns, so a name that is taken gains an underscore until it is free."""
    joined = {column.name: column for column in columns}
    for column in more:
        name = column.name
        while name in joined:
            name += "_"
        joined[name] = column._replace(name=name)
    return list(joined.values())

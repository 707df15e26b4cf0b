"""What is asked of a table, and how its rows are fetched."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, Select
from sqlalchemy.orm import QueryableAttribute, Session

from agelens.services.exports.columns import BATCH_ROWS

AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Wanted:
    identified: bool = False  # with participant ids and account names
    after: int = 0  # only rows with a higher id
    limit: int | None = None


def in_batches(
    session: Session, query: Select[*tuple[Any, ...]], key: QueryableAttribute[int], wanted: Wanted
) -> Iterator[list[AnyRow]]:
    """The query runs only once a batch is asked for, and then on a server-side cursor."""
    paged = query.where(key > wanted.after).order_by(key).limit(wanted.limit)
    with session.connection().execute(paged.execution_options(yield_per=BATCH_ROWS)) as result:
        for batch in result.partitions():
            yield list(batch)

"""What is asked of a table, and how its rows are fetched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import CursorResult
from sqlalchemy.orm import QueryableAttribute, Session

from agelens.db.rows import AnyRow, AnySelect

BATCH_ROWS = 2_000


@dataclass(frozen=True)
class Wanted:
    identified: bool = False  # with participant ids and account names
    after: int = 0  # only rows with a higher id
    limit: int | None = None


def in_batches(
    session: Session, query: AnySelect, key: QueryableAttribute[int], wanted: Wanted
) -> Iterator[Sequence[AnyRow]]:
    """The query runs only once a batch is asked for."""
    with _execute(session, query, key, wanted) as result:
        yield from result.partitions(BATCH_ROWS)


def in_raw_batches(
    session: Session, query: AnySelect, key: QueryableAttribute[int], wanted: Wanted
) -> Iterator[list[tuple[Any, ...]]]:
    """As the driver gives them, in half the time: select only numbers and text."""
    with _execute(session, query, key, wanted) as result:
        rows = [tuple(row) for row in result.fetchmany(1)]  # the one that SQLAlchemy reads ahead
        while rows:
            yield rows
            rows = list(result.cursor.fetchmany(BATCH_ROWS))


def _execute(
    session: Session, query: AnySelect, key: QueryableAttribute[int], wanted: Wanted
) -> CursorResult[*tuple[Any, ...]]:
    paged = query.where(key > wanted.after).order_by(key).limit(wanted.limit)
    return session.connection().execute(paged.execution_options(stream_results=True))

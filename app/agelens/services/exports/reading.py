"""What is asked of a table, and how its rows are fetched."""

from collections.abc import Iterator, Sequence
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
) -> Iterator[Sequence[AnyRow]]:
    """The query runs only once a batch is asked for."""
    paged = query.where(key > wanted.after).order_by(key).limit(wanted.limit)
    connection = session.connection()
    # SQLite streams anyway, and asking it to would only add a buffer.
    streaming = {"stream_results": connection.dialect.supports_server_side_cursors}
    with connection.execute(paged, execution_options=streaming) as result:
        yield from result.partitions(BATCH_ROWS)

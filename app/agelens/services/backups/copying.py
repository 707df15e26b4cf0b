"""Copying every table between SQLite and PostgreSQL, in either direction."""

from sqlalchemy import Connection, LargeBinary, Table, func, select, text

from agelens.db.tables import Base
from agelens.errors import Conflict
from agelens.services.progress import Progress

_ROWS, _ROWS_WITH_BYTES = 2_000, 20


def copy_tables(source: Connection, target: Connection, progress: Progress) -> None:
    """Both have this program's schema, and the target is empty."""
    tables = Base.metadata.sorted_tables
    for done, table in enumerate(tables):
        progress(done / len(tables), f"Copying {table.name}")
        has_bytes = any(isinstance(column.type, LargeBinary) for column in table.c)
        # In order, as a model run may refer to an earlier one.
        query = select(table).order_by(*table.primary_key)
        query = query.execution_options(yield_per=_ROWS_WITH_BYTES if has_bytes else _ROWS)
        for rows in source.execute(query).partitions():
            target.execute(table.insert(), [row._asdict() for row in rows])
        if count(source, table) != count(target, table):
            raise Conflict(f"The table {table.name} did not arrive whole, so the copy was undone.")
        if table.autoincrement_column is not None and (last := _last_id(source, table)):
            _set_last_id(target, table, last)


def count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _last_id(connection: Connection, table: Table) -> int | None:
    """Not simply the highest: an erased row's id must not be given out again."""
    if connection.dialect.name == "sqlite":
        counter = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    else:
        counter = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
    last = connection.scalar(text(counter), {"table": table.name})
    return last or connection.scalar(select(func.max(table.c.id)))


def _set_last_id(connection: Connection, table: Table, last: int) -> None:
    values = {"table": table.name, "last": last}
    if connection.dialect.name != "sqlite":
        connection.execute(
            text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"), values
        )
    elif table.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)

"""Statements of the hot path: written once with SQLAlchemy, and compiled once for each database.

Their constants are written into the SQL. Given `state = ?` on a table with a partial index on
`state`, SQLite would plan the statement again at every run.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, ClauseElement, Connection, CursorResult, Dialect


class _Compiled(NamedTuple):
    text: str
    # Each parameter's name, and what turns its value into the driver's kind.
    parameters: list[tuple[str, Callable[[Any], Any] | None]]


class Prepared:
    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def run(self, connection: Connection, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        """Values named for columns are those to write. Rows come as the driver gives them."""
        dialect = connection.dialect
        key = (dialect.name, *values)
        if key not in self._compiled:
            self._compiled[key] = _compile(self._statement, dialect, values)
        text, parameters = self._compiled[key]
        bound = [adapt(values[name]) if adapt else values[name] for name, adapt in parameters]
        if dialect.positional:
            return connection.exec_driver_sql(text, tuple(bound))
        names = (name for name, _ in parameters)
        return connection.exec_driver_sql(text, dict(zip(names, bound, strict=True)))


def _compile(statement: ClauseElement, dialect: Dialect, values: Mapping[str, Any]) -> _Compiled:
    table = getattr(statement, "table", None)
    columns = [name for name in values if table is not None and name in table.c]
    compiled = _inlining(dialect.statement_compiler)(dialect, statement, column_keys=columns)
    names = compiled.positiontup if dialect.positional else compiled.bind_names.values()
    types = ((name, compiled.binds[name].type.dialect_impl(dialect)) for name in names)
    return _Compiled(
        compiled.string, [(name, kind.bind_processor(dialect)) for name, kind in types]
    )


def _inlining(compiler: Any) -> Any:
    class Inlining(compiler):
        def visit_bindparam(self, bind: BindParameter[Any], **options: Any) -> str:
            return super().visit_bindparam(bind, **options | {"literal_binds": not bind.required})

    return Inlining

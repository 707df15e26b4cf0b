"""Statements of the hot path: written once with SQLAlchemy, and compiled once for each database.

Their constants are written into the SQL. Given `state = ?` on a table with a partial index on
`state`, SQLite would plan the statement again at every run.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, ClauseElement, Connection, CursorResult, Dialect

# Each parameter's name, and what turns its value into the driver's kind.
_Parameters = list[tuple[str, Callable[[Any], Any] | None]]


class _Compiled(NamedTuple):
    text: str
    parameters: _Parameters


class Prepared:
    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def run(self, connection: Connection, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        """Values named for columns are those to write. Rows come as the driver gives them."""
        text, parameters = self._for(connection.dialect, values)
        bound = [adapt(values[name]) if adapt else values[name] for name, adapt in parameters]
        return connection.exec_driver_sql(text, _for_driver(connection, parameters, bound))

    def run_many(self, connection: Connection, **columns: Sequence[Any]) -> None:
        """Once for each row of the equally long `columns`."""
        text, parameters = self._for(connection.dialect, columns)
        bound = (map(adapt, columns[n]) if adapt else columns[n] for n, adapt in parameters)
        rows = [_for_driver(connection, parameters, row) for row in zip(*bound, strict=True)]
        connection.exec_driver_sql(text, rows)

    def _for(self, dialect: Dialect, values: Mapping[str, Any]) -> _Compiled:
        key = (dialect.name, *values)
        if key not in self._compiled:
            self._compiled[key] = _compile(self._statement, dialect, values)
        return self._compiled[key]


def _for_driver(connection: Connection, parameters: _Parameters, bound: Sequence[Any]) -> Any:
    if connection.dialect.positional:
        return tuple(bound)
    return {name: value for (name, _), value in zip(parameters, bound, strict=True)}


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

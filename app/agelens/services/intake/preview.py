"""The top of an uploaded table and the reading of its columns, for the user to confirm."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agelens.db.database import Database
from agelens.errors import InvalidInput
from agelens.services.intake.table_input import study_matcher
from agelens.services.intake.tables.grids import file_grids
from agelens.services.intake.tables.layout import Layout, find_layout
from agelens.services.intake.tables.table import Table, TableOptions, find_table
from agelens.services.intake.tables.vocabulary import Kind


@dataclass
class Preview:
    sheets: list[str] = field(default_factory=list)
    table: Table | None = None
    layout: Layout = field(default_factory=Layout)
    n_names: int = 0  # the distinct image names among the first rows
    unmatched: list[str] = field(default_factory=list)


def preview(db: Database, study_id: int, data: bytes, kind: Kind, options: TableOptions) -> Preview:
    """Whatever stands in the way is in `layout.problems`."""
    found = Preview()
    try:
        grids = file_grids(data, options.encoding)
        found.sheets = [grid.sheet for grid in grids if grid.sheet]
        table = found.table = find_table(grids, kind, options)
    except InvalidInput as error:
        found.layout.problems.append(str(error))
        return found
    layout = found.layout = find_layout(table, kind, options)
    if layout.form == "image-columns":
        names = [table.header[i] for i in layout.values]
    else:
        column = layout.roles.get("image")
        names = [] if column is None else [row[column] for row in table.sample]
    names = [name for name in dict.fromkeys(names) if name.strip()]
    match = study_matcher(db, study_id).match
    found.n_names = len(names)
    found.unmatched = [name for name in names if not _matches(match, name)]
    return found


def _matches(match: Callable[[str], int | None], name: str) -> bool:
    try:
        return match(name) is not None
    except ValueError:
        return False

"""Open a file, or rows in memory, as a table about one study's faces."""

import re
from collections.abc import Iterable, Mapping

from sqlalchemy import select

from agelens.db.database import Database
from agelens.db.tables import FaceName
from agelens.services import studies
from agelens.services.intake.tables.grids import file_grids, records_grid
from agelens.services.intake.tables.layout import find_layout
from agelens.services.intake.tables.matching import ImageMatcher
from agelens.services.intake.tables.reader import Reader
from agelens.services.intake.tables.table import TableOptions, find_table
from agelens.services.intake.tables.vocabulary import Kind
from agelens.services.progress import Progress

# A CSV, TSV or xlsx file's bytes, or a mapping from column to value for each row.
TableData = bytes | Iterable[Mapping[str, object]]


def open_reader(
    db: Database,
    study_id: int,
    data: TableData,
    kind: Kind,
    options: TableOptions | None,
    progress: Progress,
) -> Reader:
    options = options or TableOptions()
    progress(0, "Opening the table")
    grids = file_grids(data, options.encoding) if isinstance(data, bytes) else [records_grid(data)]
    table = find_table(grids, kind, options)
    layout = find_layout(table, kind, options)
    return Reader(table, layout, study_matcher(db, study_id), progress)


def study_matcher(db: Database, study_id: int) -> ImageMatcher:
    with db.read() as session:
        studies.get(session, study_id)
        query = select(FaceName.name, FaceName.face_id).where(FaceName.study_id == study_id)
        names = {name: face for name, face in session.execute(query)}  # noqa: C416
    # A group photo's own name is not unknown, but ambiguous.
    groups = [
        (match[1], face)
        for name, face in names.items()
        if (match := re.fullmatch(r"(.+)#\d+", name)) and match[1] not in names
    ]
    return ImageMatcher([*names.items(), *groups])

"""Handing a table out, as a file or as a page of the API. The audit log records each."""

from dataclasses import dataclass
from typing import IO, Any

from sqlalchemy import func, select

from agelens.db.database import Database
from agelens.db.tables import RATED, Study, Trial, User
from agelens.errors import Forbidden, TooLarge
from agelens.services import audit, studies
from agelens.services.analysis.update import refresh
from agelens.services.exports import formats, tables
from agelens.services.exports.formats import Format
from agelens.services.exports.reading import Wanted
from agelens.services.exports.tables import TableName

_FROM_STATISTICS = ("faces", "raters", "curve")
_KEYS = {"faces": "face_id", "ratings": "rating_id", "raters": "rater_id"}


@dataclass(frozen=True)
class Export:
    study: Study
    table: TableName
    format: Format
    identified: bool = False

    @property
    def file_name(self) -> str:
        return f"{self.study.name}{'-simulated' * self.study.simulated}-{self.table}.{self.format}"


def check_may_identify(user: User, identified: bool) -> None:
    if identified and not user.is_admin:
        raise Forbidden("Only an admin may export participant ids.")


def prepare(db: Database, export: Export, *, actor: str, **detail: object) -> None:
    """Do all that may refuse, so that `write` can follow once a response has begun."""
    if (export.table, export.format) == ("ratings", "xlsx"):
        _check_fits_a_sheet(db, export.study.id)
    if export.table in _FROM_STATISTICS:
        refresh(db, export.study.id)
    _record(db, export.study, export.table, export.format, export.identified, actor, **detail)


def write(db: Database, export: Export, file: IO[bytes]) -> None:
    """Every row is of one moment, whatever raters do meanwhile."""
    from agelens.services.exports import writers

    with db.read() as session:
        study = studies.get(session, export.study.id)
        table = tables.read(session, study, export.table, Wanted(export.identified))
        writers.write(file, export.format, table, tables.notes(session, study))


def page(
    db: Database, study: Study, name: TableName, wanted: Wanted, *, actor: str
) -> dict[str, Any]:
    """The rows as `items`, with the `next` value of `after` while there may be more."""
    from agelens.services.exports import writers

    if name in _FROM_STATISTICS and not wanted.after:
        refresh(db, study.id)
    _record(db, study, name, "API", wanted.identified, actor)
    with db.read() as session:
        table = tables.read(session, study, name, wanted)
        items = [record for batch in writers.records(table) for record in batch]
        notes = tables.notes(session, study)
    is_full = len(items) == wanted.limit
    return {"items": items, "next": items[-1][_KEYS[name]] if is_full else None, "notes": notes}


def _check_fits_a_sheet(db: Database, study_id: int) -> None:
    with db.read() as session:
        rows = session.scalar(select(func.count(Trial.id)).where(Trial.study_id == study_id, RATED))
    if rows and rows > formats.MAX_SHEET_ROWS:
        raise TooLarge(
            f"A sheet holds {formats.MAX_SHEET_ROWS:,} rows, and this study has {rows:,} ratings. "
            "Export them as CSV or Parquet."
        )


def _record(
    db: Database, study: Study, name: str, how: str, identified: bool, actor: str, **detail: object
) -> None:
    if name != "dictionary":
        detail |= {"what": name, "format": how, "identified": identified}
        with db.write() as session:
            audit.record(session, actor=actor, action="exported", study_id=study.id, **detail)

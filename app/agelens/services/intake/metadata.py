"""Import a table of facts about faces: real age, person, condition and any others."""

from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import Face
from agelens.services import queue, studies
from agelens.services.intake import reports
from agelens.services.intake.reports import Report
from agelens.services.intake.table_input import TableData, open_reader
from agelens.services.intake.tables.labels import Labels
from agelens.services.intake.tables.metadata_rows import Facts, read_metadata
from agelens.services.intake.tables.table import TableOptions
from agelens.services.progress import Progress, portion, silent
from agelens.wording import plural

_OWN_COLUMNS = (Face.real_age, Face.person, Face.condition, Face.check_age)
_OWN_NAMES = {column.key for column in _OWN_COLUMNS}


def import_metadata(
    db: Database,
    study_id: int,
    data: TableData,
    *,
    source: str = "metadata",
    options: TableOptions | None = None,
    progress: Progress = silent,
) -> Report:
    """The table's cells overwrite, and its empty cells clear. Other faces and columns stay."""
    reader = open_reader(db, study_id, data, "metadata", options, portion(progress, 0, 0.7))
    with db.read() as session:
        persons, conditions = (
            Labels(filter(None, session.scalars(select(column).where(Face.study_id == study_id))))
            for column in (Face.person, Face.condition)
        )
    faces = read_metadata(reader, persons=persons, conditions=conditions)
    report = reports.table_report(reader, persons, conditions)
    progress(0.7, "Saving")
    with db.read() as session:
        changes = _changes(session, study_id, faces)
    report.counts |= {"faces": len(faces), "changed": len(changes)}
    report.summary = f"Read metadata for {plural(len(faces), 'face')}; {len(changes):,} changed."
    report.summary += reports.unknown_rows_sentence(report)
    # One transaction, however large: faces have no hidden state in which to wait for the rest.
    with db.write() as session:
        queue.lock(session, study_id)
        if changes:
            statement = update(Face).where(Face.id == bindparam("face"))
            session.connection().execute(statement, changes)
            studies.data_changed(session, study_id, faces=())
        reports.finish(reports.begin(session, study_id, "metadata", source, state="done"), report)
    return report


def _changes(session: Session, study_id: int, faces: dict[int, Facts]) -> list[dict[str, Any]]:
    query = select(Face.id, Face.extra, *_OWN_COLUMNS).where(Face.study_id == study_id)
    changes = []
    for stored in session.execute(query).mappings():
        if (facts := faces.get(stored["id"])) is None:
            continue
        values: dict[str, Any] = {name: facts[name] for name in facts if name in _OWN_NAMES}
        if others := {name: facts[name] for name in facts if name not in _OWN_NAMES}:
            merged = stored["extra"] | others
            values["extra"] = {name: value for name, value in merged.items() if value is not None}
        if any(stored[name] != value for name, value in values.items()):
            changes.append({"face": stored["id"], **values})
    return changes

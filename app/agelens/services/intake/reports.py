"""What an import did, and the history of a study's imports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from agelens.db.tables import Import
from agelens.errors import NotFound
from agelens.services.intake.tables.labels import Labels
from agelens.services.intake.tables.reader import Reader
from agelens.services.intake.text import clean
from agelens.services.spreadsheets import csv_text
from agelens.wording import plural

_LIST_TITLES = {
    "refused": "Refused",
    "unknown": "Left out: the study has no such image",
    "no_face": "No face found: kept whole",
    "renamed": "Renamed: another photo has the name",
    "duplicate": "Duplicates: stored once",
    "respelt": "Spellings taken as one",
}


@dataclass
class Report:
    summary: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    reading: list[str] = field(default_factory=list)  # how a table was understood
    # By the keys of _LIST_TITLES: each name, with the reason or where it went.
    lists: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    import_id: int | None = None

    def note(self, list_name: str, name: str, remark: str = "") -> None:
        self.lists.setdefault(list_name, []).append((name, remark))

    def titled_lists(self) -> list[tuple[str, list[tuple[str, str]]]]:
        return [
            (title, self.lists[key]) for key, title in _LIST_TITLES.items() if key in self.lists
        ]

    def count(self, key: str, more: int = 1) -> None:
        self.counts[key] = self.counts.get(key, 0) + more


def as_csv(report: Report) -> bytes:
    rows = ([title, *entry] for title, entries in report.titled_lists() for entry in entries)
    return csv_text([["finding", "name", "remark"], *rows]).encode("utf-8-sig")


def table_report(reader: Reader, *labels: Labels) -> Report:
    """The part of a report that ratings and metadata share."""
    table = reader.table
    found = f"read as: {table.grid.description}, header in row {table.header_row}"
    report = Report(reading=[found, *reader.layout.describe(table)])
    report.count("unknown", reader.unknown_rows.total())
    for name, rows in reader.unknown_rows.items():
        more = f" and {rows - 1:,} more" if rows > 1 else ""
        report.note("unknown", name, f"row {reader.first_unknown_row[name]}{more}")
    for each in labels:
        for typed, kept in each.respelt.items():
            report.note("respelt", typed, f"read as {kept}")
    return report


def unknown_rows_sentence(report: Report) -> str:
    rows = report.counts["unknown"]
    return f" Left out {plural(rows, 'row')} whose image is not in the study." if rows else ""


def begin(session: Session, study_id: int, kind: str, source: str, *, state: str) -> Import:
    record = Import(study_id=study_id, kind=kind, source=clean(source)[:200], state=state)
    session.add(record)
    session.flush()
    return record


def finish(record: Import, report: Report, *, state: str = "done") -> None:
    report.import_id = record.id
    record.state, record.report = state, vars(report)
    # The history shows this without loading every report's lists.
    record.options = {"summary": report.summary}


def get(session: Session, study_id: int, import_id: int) -> Import:
    record = session.get(Import, import_id)
    if record is None or record.study_id != study_id:
        raise NotFound("There is no such import.")
    return record


def history(session: Session, study_id: int, *, limit: int = 200) -> Sequence[Import]:
    """Finished imports, and uploads that have not become one. The newest comes first."""
    shown = Import.state.not_in(("writing", "abandoned", "handed over"))
    query = select(Import).where(Import.study_id == study_id, shown).options(defer(Import.report))
    return session.scalars(query.order_by(Import.id.desc()).limit(limit)).all()

"""Import a table of ratings, whole or not at all.

Every row is checked first. The rows are then written in many short transactions, unseen by
anyone, and one last transaction shows them and hides those that they replace.
"""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from agelens.db.database import Database
from agelens.db.tables import Import
from agelens.errors import Conflict
from agelens.services import queue, studies
from agelens.services.intake import overlap, removal, reports
from agelens.services.intake.rating_store import rater_ids_by_name, write_rows
from agelens.services.intake.reports import Report
from agelens.services.intake.table_input import TableData, open_reader
from agelens.services.intake.tables.labels import Labels
from agelens.services.intake.tables.rating_rows import RatingRows, read_ratings
from agelens.services.intake.tables.table import TableOptions
from agelens.services.progress import Progress, portion, silent
from agelens.wording import plural

OnOverlap = Literal["ask", "replace", "append"]

_CHANGED = "The study changed during the import, so nothing was imported. Import the table again."


def import_ratings(
    db: Database,
    study_id: int,
    data: TableData,
    *,
    source: str = "ratings",
    options: TableOptions | None = None,
    on_overlap: OnOverlap = "ask",
    rater_source: Literal["import", "simulated"] = "import",
    progress: Progress = silent,
) -> Report:
    """Raises InvalidInput for a bad table, and OverlapUndecided when it has to ask."""
    reader = open_reader(db, study_id, data, "ratings", options, portion(progress, 0, 0.2))
    rater_ids = rater_ids_by_name(db, study_id)
    labels = Labels(rater_ids)
    rows = read_ratings(reader, labels)
    report = reports.table_report(reader, labels)
    report.counts |= {"added": 0, "replaced": 0, "without_age": rows.without_age}
    del reader  # it holds the whole file

    progress(0.2, "Comparing with earlier imports")
    fingerprint = overlap.fingerprint(rows)
    with db.read() as session:
        overlap.refuse_own_export(session, study_id, rows)
        earlier = overlap.earlier_imports(session, study_id)
        same = next((each for each in earlier if each.fingerprint == fingerprint), None)
        if on_overlap == "replace" and len(earlier) > 1:
            same = None  # it has others to replace
        compared = [] if same or on_overlap == "append" else earlier
        overlaps = overlap.find_overlaps(session, compared, rows, rater_ids)
    if overlaps and on_overlap == "ask":
        raise overlap.question(overlaps)

    if same:
        report.summary = f"Added nothing: these ratings were imported before, from {same.source}."
        report.summary += reports.unknown_rows_sentence(report)
        with db.write() as session:
            record = reports.begin(session, study_id, "ratings", source, state="repeated")
            reports.finish(record, report, state="repeated")
    else:
        _summarise(report, rows, replaced=sum(each.n_ratings for each in overlaps))
        import_id = _begin(db, study_id, source, fingerprint)
        try:
            write_rows(db, study_id, import_id, rows, rater_source, portion(progress, 0.25, 0.9))
            _publish(db, study_id, import_id, report, earlier, overlaps)
        except BaseException as error:
            removal.abandon(db, study_id, import_id)
            if isinstance(error, IntegrityError):  # a face or a rater was erased meanwhile
                raise Conflict(_CHANGED) from error
            raise
    removal.settle(db, study_id)
    return report


def _summarise(report: Report, rows: RatingRows, *, replaced: int) -> None:
    raters = len(set(rows.rater) - {None})
    report.counts |= {"added": len(rows.face), "replaced": replaced}
    report.summary = (
        f"Added {plural(len(rows.face), 'rating')} of {plural(len(set(rows.face)), 'face')}"
        + (f" by {plural(raters, 'rater')}" if raters else "")
        + (f", in place of {replaced:,}." if replaced else ".")
        + (f" Passed over {plural(rows.without_age, 'row')} with no age." * bool(rows.without_age))
        + reports.unknown_rows_sentence(report)
    )


def _begin(db: Database, study_id: int, source: str, fingerprint: str) -> int:
    """Only one table is written at a time: an unfinished one was killed, or is stopped here."""
    with db.write() as session:
        queue.lock(session, study_id)
        unfinished = update(Import).where(Import.study_id == study_id, Import.state == "writing")
        session.execute(unfinished.values(state="abandoned"))
        record = reports.begin(session, study_id, "ratings", source, state="writing")
        record.fingerprint = fingerprint
    return record.id


def _publish(
    db: Database,
    study_id: int,
    import_id: int,
    report: Report,
    earlier: Sequence[Import],
    overlaps: list[overlap.Overlap],
) -> None:
    with db.write() as session:
        queue.lock(session, study_id)
        record = session.get(Import, import_id)
        present = {each.id: each for each in overlap.earlier_imports(session, study_id)}
        if record is None or record.state != "writing" or list(present) != [e.id for e in earlier]:
            raise Conflict(_CHANGED)
        for each in overlaps:
            present[each.earlier.id].state = "replaced"
        reports.finish(record, report)
        studies.data_changed(session, study_id, faces=())

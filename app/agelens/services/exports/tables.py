"""Every table by name, with the dictionary and the notes that belong with them."""

from collections.abc import Callable
from typing import Literal, get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Rater, Study
from agelens.services.analysis import stored
from agelens.services.exports.columns import CurveRow, DictionaryRow
from agelens.services.exports.faces import faces
from agelens.services.exports.raters import raters
from agelens.services.exports.ratings import ratings
from agelens.services.exports.reading import Wanted
from agelens.services.exports.table import TYPE_NAMES, Column, Table, added
from agelens.wording import plural

DataName = Literal["faces", "ratings", "raters", "curve"]
TableName = Literal[DataName, "dictionary"]

_SIMULATED = Column("simulated", bool, "Always true: this study's raters are a program.")


def read(session: Session, study: Study, name: TableName, wanted: Wanted) -> Table:
    table = _READERS[name](session, study, wanted)
    if not study.simulated or name == "dictionary":
        return table
    # A CSV file has no other place to say so, and its name may change.
    batches = ([*batch, [True] * len(batch[0])] for batch in table.batches)
    return Table(name, added(table.columns, [_SIMULATED]), batches)


def notes(session: Session, study: Study) -> list[str]:
    """What anyone who is given the tables should be told."""
    by_whom = (
        select(Rater.excluded, func.count())
        .where(Rater.study_id == study.id, Rater.excluded.is_not(None))
        .group_by(Rater.excluded)
    )
    excluded = dict(session.execute(by_whom).all())
    sentences = ["Simulated data: these raters are a program, not people."] * study.simulated
    if excluded:
        sentences.append(
            f"The statistics leave out {plural(sum(excluded.values()), 'rater')}: "
            f"{excluded.get('auto', 0):,} by the screening and {excluded.get('admin', 0):,} by an "
            "admin. Their ratings are in the ratings table, marked as excluded."
        )
    return sentences + [study.credit] * bool(study.credit)


def _curve(session: Session, study: Study, _wanted: Wanted) -> Table:
    curve = stored.curve(session, study.id)
    values = (curve.ages.astype(int), curve.sd, curve.low, curve.high, curve.n_ratings.astype(int))
    return Table("curve", CurveRow.columns(), iter([[each.tolist() for each in values]]))


def _dictionary(session: Session, study: Study, wanted: Wanted) -> Table:
    rows: list[tuple[str | None, ...]] = [("note", None, None, n) for n in notes(session, study)]
    for name in get_args(DataName):
        for column in read(session, study, name, wanted).columns:
            rows.append((name, column.name, TYPE_NAMES[column.type], column.meaning))
    return Table.of_rows("dictionary", DictionaryRow.columns(), [rows])


_READERS: dict[TableName, Callable[[Session, Study, Wanted], Table]] = {
    "faces": faces,
    "ratings": ratings,
    "raters": raters,
    "curve": _curve,
    "dictionary": _dictionary,
}

"""Write a table's raters and ratings, in transactions too short to keep a rater waiting."""

from typing import Any

import numpy as np
from sqlalchemy import insert, select

from agelens.db.database import Database
from agelens.db.prepared import Prepared
from agelens.db.tables import Rater, Trial
from agelens.services import queue
from agelens.services.intake.tables.rating_rows import RatingRows
from agelens.services.pacing import paced
from agelens.services.progress import Progress

_INSERT = Prepared(insert(Trial))
_RATERS_A_BAND = 100
_COLUMN_OF = {"previous_image": "previous_face_id"}


def rater_ids_by_name(db: Database, study_id: int) -> dict[str, int]:
    with db.read() as session:
        query = select(Rater.participant_id, Rater.id).where(Rater.study_id == study_id)
        return {name: rater for name, rater in session.execute(query) if name is not None}


def write_rows(
    db: Database,
    study_id: int,
    import_id: int,
    rows: RatingRows,
    rater_source: str,
    progress: Progress,
) -> None:
    rater_ids = _add_raters(db, study_id, rows, rater_source)
    raters = [rater_ids.get(name or "") for name in rows.rater]
    # A batch of some neighbouring faces and raters touches few pages of either's index.
    band = np.array([rater or 0 for rater in raters]) // _RATERS_A_BAND
    order = np.lexsort((rows.face, band))
    shared = {"study_id": study_id, "import_id": import_id, "state": "rated"}
    excluded_raters = select(Rater.id).where(
        Rater.study_id == study_id, Rater.excluded.is_not(None)
    )
    for part in paced(db, len(order)):
        progress(part.start / len(order), f"Saving rating {part.start + 1:,} of {len(order):,}")
        batch = order[part].tolist()
        columns = _columns(rows, raters, batch)
        columns |= {name: [value] * len(batch) for name, value in shared.items()}
        with db.write() as session:
            queue.lock(session, study_id)
            left_out = set(session.scalars(excluded_raters))
            columns["excluded"] = [
                "import" if marked else "rater" if rater in left_out else None
                for marked, rater in zip(columns["excluded"], columns["rater_id"], strict=True)
            ]
            _INSERT.run_many(session.connection(), **columns)


def _add_raters(db: Database, study_id: int, rows: RatingRows, source: str) -> dict[str, int]:
    known = rater_ids_by_name(db, study_id)
    new = [name for name in dict.fromkeys(rows.rater) if name and name not in known]
    shared = {"study_id": study_id, "source": source, "stage": "done"}
    for part in paced(db, len(new)):
        with db.write() as session:
            queue.lock(session, study_id)
            raters = [{**shared, "participant_id": name} for name in new[part]]
            session.connection().execute(insert(Rater), raters)
    return rater_ids_by_name(db, study_id)


def _columns(rows: RatingRows, raters: list[int | None], batch: list[int]) -> dict[str, list[Any]]:
    given: dict[str, list[Any]] = {"face_id": rows.face, "age": rows.age, "rater_id": raters}
    given |= rows.details
    columns: dict[str, list[Any]] = {name: [False] * len(batch) for name in ("repeat", "excluded")}
    for name, values in given.items():
        columns[_COLUMN_OF.get(name, name)] = [values[i] for i in batch]
    columns["kind"] = ["repeat" if repeat else "main" for repeat in columns.pop("repeat")]
    return columns

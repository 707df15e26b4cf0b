"""The map of a study's faces: the job that draws it, and its points as they stand now."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import Face, FaceStatistics, Prediction, QueueEntry, Result
from agelens.errors import NotEnoughData
from agelens.services import features, queue
from agelens.services.analysis import stored
from agelens.services.progress import Progress, portion, silent
from agelens.survey.arrays import with_none

FEWEST_FACES = 3
GRID = 9999  # positions are whole numbers up to this, which keeps their JSON short
UNRATED, QUEUED, RATED = range(3)
_POINTS, _SUMMARY = "map", "map:summary"


@dataclass(frozen=True)
class Status:
    n_faces: int
    n_drawn: int  # 0 while there is no map
    current: bool  # it shows the faces that the study has now, by the images that they use


def draw(db: Database, study_id: int, *, progress: Progress = silent) -> str:
    from agelens.learning.projection import project

    with db.read() as session:
        contents = _contents(session, study_id)  # first: a face added from here on may be missed
    features.ensure(db, study_id, progress=portion(progress, 0, 0.5))
    progress(0.5, "Laying out the faces")
    with db.read() as session:
        matrix = features.load_matrix(session, study_id)
    if (n_drawn := len(matrix.face_ids)) < FEWEST_FACES:
        raise NotEnoughData(f"A map needs {FEWEST_FACES} faces, and there are {n_drawn}.")
    positions, cluster = project(matrix.vectors)
    progress(0.95, "Saving the map")
    x, y = np.rint(positions.T * GRID).astype(int).tolist()
    values = {
        _POINTS: {"id": matrix.face_ids.tolist(), "x": x, "y": y, "cluster": cluster.tolist()},
        _SUMMARY: {"contents": contents, "n_drawn": n_drawn},
    }
    with db.write() as session:
        revision = queue.lock(session, study_id).revision
        session.execute(delete(Result).where(Result.study_id == study_id, Result.name.in_(values)))
        for name, value in values.items():
            session.add(Result(study_id=study_id, name=name, revision=revision, value=value))
    return f"Mapped {n_drawn:,} faces."


def status(session: Session, study_id: int) -> Status:
    contents = _contents(session, study_id)
    drawn = stored.get(session, study_id, _SUMMARY).value or {"contents": None, "n_drawn": 0}
    return Status(contents[0], drawn["n_drawn"], drawn["contents"] == contents)


def points(session: Session, study_id: int) -> dict[str, list[Any]]:
    """Parallel lists, with None where a face has no such figure. Faces since removed are left out.

    `age` is perceived, or else predicted. `error` is the out-of-fold prediction minus perceived.
    """
    layout = stored.get(session, study_id, _POINTS).value
    if layout is None:
        raise NotEnoughData("The map has not been drawn yet.")
    run_id = stored.active_run_id(session, study_id) or 0
    query = (
        select(
            Face.id,
            func.coalesce(FaceStatistics.perceived_age, Prediction.age),
            Prediction.out_of_fold - FaceStatistics.perceived_age,
            FaceStatistics.n_ratings,
            QueueEntry.target - QueueEntry.taken,
        )
        .outerjoin(FaceStatistics, FaceStatistics.face_id == Face.id)
        .outerjoin(Prediction, (Prediction.face_id == Face.id) & (Prediction.run_id == run_id))
        .outerjoin(QueueEntry, QueueEntry.face_id == Face.id)
        .where(Face.study_id == study_id, ~Face.excluded)
    )
    rows = list(map(tuple, session.connection().execute(query).all()))
    table = np.array(rows, dtype=np.float64).reshape(-1, 5)
    _, drawn, present = np.intersect1d(layout["id"], table[:, 0], return_indices=True)
    _, age, error, n_ratings, open_slots = table[present].T
    figures = {"age": age.round(1), "error": error.round(1)}
    return {
        **{name: np.array(values)[drawn].tolist() for name, values in layout.items()},
        **{name: with_none(v).tolist() for name, v in figures.items()},
        "state": np.select([n_ratings > 0, open_slots > 0], [RATED, QUEUED], UNRATED).tolist(),
    }


def _contents(session: Session, study_id: int) -> list[int]:
    """The number of faces, then sums that move when one is swapped or changes its image."""
    sums = select(func.count(), func.sum(Face.id), func.sum(Face.id * Face.part))
    found = session.execute(sums.where(Face.study_id == study_id, ~Face.excluded)).one()
    return [int(each or 0) for each in found]

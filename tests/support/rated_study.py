"""A study made straight from arrays of ratings. Its faces have no images."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import insert, select

from agelens.db.tables import Face, Photo, Rater, Trial
from agelens.services import studies


@dataclass
class RatedStudy:
    id: int
    face_ids: list[int]
    rater_ids: list[int]


def add_study(
    db, face, age, rater=None, *, name="rated", design="survey", settings=None, n_faces=0,
    faces=None, raters=None, trials=None,
):  # fmt: skip
    """`faces`, `raters` and `trials` map further columns of those tables to a value a row."""
    rater = np.full(len(face), -1) if rater is None else rater
    n_faces = max(n_faces, max(face, default=-1) + 1)
    with db.write() as session:
        study = studies.create(session, name=name, design=design, features="lbp", settings=settings)

        def add(table, n, columns, **same):
            columns = {key: np.asarray(values).tolist() for key, values in columns.items()}
            for start in range(0, n, 20_000):
                rows = [
                    {"study_id": study.id, **same, **{k: v[i] for k, v in columns.items()}}
                    for i in range(start, min(start + 20_000, n))
                ]
                session.connection().execute(insert(table), rows)
            ids = select(table.id).where(table.study_id == study.id).order_by(table.id)
            return list(session.scalars(ids))

        names = [f"{index}.jpg" for index in range(n_faces)]
        photo_ids = add(Photo, n_faces, {"sha256": names}, width=1, height=1)
        of_faces = {"photo_id": photo_ids, "name": names, **(faces or {})}
        face_ids = add(Face, n_faces, of_faces, face_found=True, detector="none")
        rater_ids = add(Rater, max(rater, default=-1) + 1, raters or {}, source="link")
        of_trials = {
            "face_id": np.array(face_ids, dtype=int)[np.asarray(face, dtype=int)],
            "rater_id": np.array([*rater_ids, None])[np.asarray(rater, dtype=int)],
            "age": age,
            **(trials or {}),
        }
        if "previous" in of_trials:
            of_trials["previous_face_id"] = np.array([*face_ids, None])[of_trials.pop("previous")]
        add(Trial, len(face), of_trials)
        studies.data_changed(session, study.id)
    return RatedStudy(study.id, face_ids, rater_ids)

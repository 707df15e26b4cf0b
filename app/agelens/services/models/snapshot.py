"""Everything that one training run reads, as arrays in the order of the pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, QueueEntry, Study
from agelens.learning.arrays import Floats, Ints
from agelens.learning.inputs import AgeScale, Labels
from agelens.services import features, studies
from agelens.services.analysis.labels import load_labels


@dataclass(frozen=True)
class Snapshot:
    study: Study
    pool: features.Matrix
    labels: Labels
    scale: AgeScale
    group_ages: Floats  # what the age groups are learnt from; NaN where unknown
    faces: Literal["largest", "as-is"]


def load(session: Session, study_id: int, preset: str) -> Snapshot:
    """Raises NotEnoughData if there is too little to train on."""
    study = studies.get(session, study_id)
    pool = features.load_matrix(session, study_id)
    rated = load_labels(session, study_id, pool.face_ids)
    described = session.connection().execute(
        select(Face.id, Face.person, Face.real_age, Face.detector, QueueEntry.strategy)
        .outerjoin(QueueEntry)
        .where(Face.study_id == study_id)
    )
    by_id = {face.id: face for face in described}
    faces = [by_id[face_id] for face_id in pool.face_ids.tolist()]
    paper = preset == "paper"  # the paper knows nothing of raters' biases
    labels = Labels(
        mean=rated.perceived_age if paper else rated.adjusted_age,
        count=rated.n,
        person=person_codes([face.person for face in faces]),
        panel=np.array([face.strategy == "panel" for face in faces], bool),
        worth=None if paper else rated.worth,
    )
    labels.check_trainable()
    real_ages = np.array([face.real_age for face in faces], float)
    as_is = sum(face.detector == "as-is" for face in faces)
    return Snapshot(
        study=study,
        pool=pool,
        labels=labels,
        scale=AgeScale(rated.curve.ages, rated.curve.sd),
        group_ages=real_ages if study.settings.age_group_labels == "real" else rated.perceived_age,
        faces="as-is" if 2 * as_is > len(faces) else "largest",
    )


def person_codes(labels: Sequence[str | None]) -> Ints:
    """A number for each person, and -1 for a face that names none."""
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(each, len(codes)) if each else -1 for each in labels], int)

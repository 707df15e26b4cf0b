"""A survey that rates each face only until its interval is narrow enough."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.settings import StudySettings
from agelens.db.tables import COUNTED, QueueEntry, Trial
from agelens.services import queue
from agelens.services.analysis import stored
from agelens.services.pacing import paced
from agelens.services.progress import Progress, silent
from agelens.survey.curve import SdCurve
from agelens.survey.stopping import ratings_needed


def retarget_face(session: Session, study_id: int, settings: StudySettings, face_id: int) -> None:
    """After each answer, with the study locked."""
    _retarget(session, settings, stored.curve(session, study_id), [face_id])


def review(db: Database, study_id: int, *, progress: Progress = silent) -> None:
    """Apply the rule to every face, since imports, exclusions and the curve all move it."""
    with db.read() as session:
        curve = stored.curve(session, study_id)
        faces = session.scalars(select(QueueEntry.face_id).filter_by(study_id=study_id)).all()
    for part in paced(db, len(faces), smallest=50):
        progress(part.start / len(faces), "Checking which faces need more ratings")
        with db.write() as session:
            settings = queue.lock(session, study_id).settings
            _retarget(session, settings, curve, faces[part])


def _retarget(
    session: Session, settings: StudySettings, curve: SdCurve, faces: Sequence[int]
) -> None:
    if settings.interval_width is None:
        return
    ages: dict[int, list[float | None]] = defaultdict(list)
    counted = select(Trial.face_id, Trial.age).where(Trial.face_id.in_(faces), COUNTED)
    for face_id, age in session.execute(counted):
        ages[face_id].append(age)
    entries = select(QueueEntry).where(QueueEntry.face_id.in_(faces))
    for entry in session.scalars(entries.execution_options(populate_existing=True)):
        needed = ratings_needed(
            np.array(ages[entry.face_id], dtype=float),
            curve,
            width=settings.interval_width,
            minimum=settings.min_ratings,
        )
        entry.target = max(min(needed, settings.max_ratings), entry.taken)  # reservations stand
    session.flush()

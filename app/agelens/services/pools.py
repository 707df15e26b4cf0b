"""A study's faces, ratings and queue as the selection strategies see them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, case, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import COUNTED, Face, ModelRun, Prediction, QueueEntry, Study, Trial
from agelens.learning.arrays import Floats, Ints
from agelens.learning.selection.planner import PANEL
from agelens.learning.selection.pool import Pool
from agelens.learning.weights import focus_profile
from agelens.services import features, queue
from agelens.services.analysis.snapshot import positions


@dataclass(frozen=True)
class StudyPool:
    """Arrays are by row of the pool."""

    face_ids: Ints
    pool: Pool
    waiting_at: Ints  # the priority of a face that still waits for ratings, else -1
    next_priority: int
    has_panel: bool


def load_pool(session: Session, study: Study) -> StudyPool:
    matrix = features.load_matrix(session, study.id)

    def column(query: Select[int, Any], missing: float = 0) -> Floats:
        """From rows of (face id, value)."""
        table = np.array([tuple(row) for row in session.execute(query)], float).reshape(-1, 2)
        rows = positions(matrix.face_ids, table[:, 0].astype(np.int64))
        values = np.full(len(matrix.face_ids), missing, float)
        values[rows[rows >= 0]] = table[rows >= 0, 1]
        return values

    def of_queue(value: ColumnElement[int]) -> Select[int, int]:
        query = select(QueueEntry.face_id, value).join(Face)
        return query.where(QueueEntry.study_id == study.id)

    counted = select(Trial.face_id, func.count()).where(Trial.study_id == study.id, COUNTED)
    expected = of_queue(case((queue.OPEN, QueueEntry.target), else_=QueueEntry.taken))
    planned = np.maximum(column(counted.group_by(Trial.face_id)), column(expected)).astype(np.intp)

    checks = select(Face.id, 1).where(Face.study_id == study.id, Face.check_age.is_not(None))
    unratable = column(checks) + column(of_queue(case((queue.RATABLE, 0), else_=1)))
    room = np.where(unratable > 0, 0, study.settings.budget)

    importance = None
    if study.settings.focus_age is not None and len(planned):
        active = select(Prediction.face_id, Prediction.age).join(ModelRun)
        ages = column(active.where(ModelRun.study_id == study.id, ModelRun.active), np.inf)
        importance = focus_profile(ages, study.settings.focus_age)

    waiting_at = column(of_queue(QueueEntry.priority.expression).where(queue.OPEN), -1)
    last = select(func.max(QueueEntry.priority)).where(QueueEntry.study_id == study.id)
    panel = select(QueueEntry.face_id).filter_by(study_id=study.id, strategy=PANEL)
    return StudyPool(
        face_ids=matrix.face_ids,
        pool=Pool(matrix.vectors, planned, room, importance),
        waiting_at=waiting_at.astype(np.intp),
        next_priority=(session.scalar(last) or 0) + 1,
        has_panel=session.scalar(panel.limit(1)) is not None,
    )

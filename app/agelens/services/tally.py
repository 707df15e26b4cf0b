"""How many ratings a study has collected, of how many that it wants."""

from typing import NamedTuple

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, QueueEntry, Rater, Study, Trial
from agelens.services import queue
from agelens.services.analysis import stored
from agelens.services.rating.reservations import HELD
from agelens.survey.stopping import expected_ratings


class Tally(NamedTuple):
    collected: int
    goal: int
    reserved: int


def tally(session: Session, study: Study) -> Tally:
    settings = study.settings
    held = select(func.count(Trial.id)).join(Rater, Rater.id == Trial.rater_id)
    held = held.where(HELD, Trial.kind == "main", Rater.study_id == study.id)
    reserved = session.scalar(held) or 0
    if study.design == "learn":
        return Tally(study.spent - reserved, settings.budget, reserved)

    target = QueueEntry.target
    filled = case((QueueEntry.taken < target, QueueEntry.taken), else_=target)
    totals = select(func.sum(filled), func.sum(target), func.count()).select_from(QueueEntry)
    found = session.execute(totals.join(Face).where(QueueEntry.study_id == study.id, queue.RATABLE))
    taken, goal, queued = (each or 0 for each in found.one())
    collected = max(0, taken - reserved)
    if study.design == "paper" and not queued:
        n_faces = session.query(Face).filter_by(study_id=study.id, excluded=False).count()
        goal = min(n_faces, settings.representatives) * settings.ratings_per_face
    # Until each face has had its minimum, the curve knows better than the targets.
    is_early = collected < min(goal, queued * settings.min_ratings)
    if study.design == "survey" and settings.interval_width and is_early:
        curve = stored.curve(session, study.id)
        a_face = expected_ratings(
            curve, width=settings.interval_width, minimum=settings.min_ratings
        )
        goal = max(goal, round(queued * min(a_face, settings.max_ratings)))
    return Tally(collected, goal, reserved)

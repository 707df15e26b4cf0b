"""Lets staff go through a study as a rater would, with nothing stored."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, Study
from agelens.services.rating.dealing import HAND_SIZE, Hand
from agelens.services.rating.seat import Held

_FACES = 10


def faces(session: Session, study: Study) -> list[int]:
    settings = study.settings
    count = settings.practice_faces + min(_FACES, settings.faces_per_rater or _FACES)
    usable = select(Face.id).where(Face.study_id == study.id, ~Face.excluded)
    return list(session.scalars(usable.order_by(Face.id).limit(count)))


def hand(study: Study, face_ids: list[int], answered: int) -> Hand:
    """A trial's id is its position, so no state is needed."""
    trials = [
        Held(
            number, face, "practice" if number <= study.settings.practice_faces else "main", number
        )
        for number, face in enumerate(face_ids, start=1)
    ][answered : answered + HAND_SIZE]
    return Hand("rating" if trials else "finished", trials)

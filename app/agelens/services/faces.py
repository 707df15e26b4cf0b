"""Finding one of a study's faces."""

from sqlalchemy.orm import Session

from agelens.db.tables import Face
from agelens.errors import NotFound


def get(session: Session, study_id: int, face_id: int) -> Face:
    face = session.get(Face, face_id, populate_existing=True)
    if face is None or face.study_id != study_id:
        raise NotFound("There is no such face in this study.")
    return face

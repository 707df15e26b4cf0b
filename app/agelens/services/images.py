"""The stored pictures of a face."""

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, Image
from agelens.errors import NotFound


def picture_query(*where: ColumnElement[bool], whole_photo: bool) -> Select[bytes]:
    part = 0 if whole_photo else Face.part
    in_use = (Image.photo_id == Face.photo_id) & (Image.part == part)
    return select(Image.data).select_from(Face).join(Image, in_use).where(*where)


def picture(session: Session, study_id: int, face_id: int, *, whole_photo: bool = False) -> bytes:
    """The JPEG that the model sees, or the whole photo that it came from."""
    query = picture_query(Face.id == face_id, Face.study_id == study_id, whole_photo=whole_photo)
    data = session.scalar(query)
    if data is None:
        raise NotFound("There is no such face.")
    return data

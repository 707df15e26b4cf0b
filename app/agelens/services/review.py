"""Checking what the detector made of each photo, and correcting it."""

from unicodedata import normalize

from sqlalchemy import ColumnElement, delete, func, select, true
from sqlalchemy.orm import Session

from agelens.db.tables import Face, FeatureVector
from agelens.errors import Conflict, InvalidInput
from agelens.services import audit, faces, jobs, queue, studies
from agelens.services.paging import Page, page_of

PAGE_SIZE = 48
LISTS: dict[str, ColumnElement[bool]] = {
    "all": true(),
    "no-face": ~Face.face_found,
    "switched": Face.part != Face.crop_part,
    "excluded": Face.excluded.is_(True),
}


def counts(session: Session, study_id: int) -> dict[str, int]:
    """How many faces each of LISTS has."""
    totals = select(*(func.count(Face.id).filter(test) for test in LISTS.values()))
    return dict(
        zip(LISTS, session.execute(totals.where(Face.study_id == study_id)).one(), strict=True)
    )


def listing(session: Session, study_id: int, *, show: str, search: str = "", page: int = 1) -> Page:
    """One page of a list, in the order of import."""
    if show not in LISTS:
        raise InvalidInput(f"The list must be one of: {', '.join(LISTS)}.")
    query = select(Face).where(Face.study_id == study_id, LISTS[show])
    if search:
        query = query.where(Face.name.icontains(normalize("NFC", search), autoescape=True))
    return page_of(session, query.order_by(Face.id), page, PAGE_SIZE)


def use_whole_photo(
    session: Session, study_id: int, face_id: int, whole: bool, *, actor: str
) -> Face:
    """Switch between the aligned crop and the whole photo. The face's ratings stay."""
    face = _locked_face(session, study_id, face_id)
    if not whole and face.crop_part == 0:
        raise Conflict("This face has no aligned crop: it was imported as a whole photo.")
    part = 0 if whole else face.crop_part
    if part != face.part:
        face.part = part
        session.execute(delete(FeatureVector).where(FeatureVector.face_id == face.id))
        jobs.request(session, study_id, "features", automatic=True)
        _changed(session, face, "whole photo used" if whole else "aligned face used", actor)
    return face


def set_excluded(
    session: Session, study_id: int, face_id: int, excluded: bool, *, actor: str
) -> Face:
    """An excluded face keeps its ratings, but leaves the queue, the statistics and training."""
    face = _locked_face(session, study_id, face_id)
    if face.excluded != excluded:
        face.excluded = excluded
        _changed(session, face, "face excluded" if excluded else "face restored", actor)
    return face


def _locked_face(session: Session, study_id: int, face_id: int) -> Face:
    queue.lock(session, study_id)
    return faces.get(session, study_id, face_id)


def _changed(session: Session, face: Face, action: str, actor: str) -> None:
    audit.record(session, actor=actor, action=action, study_id=face.study_id, face=face.id)
    studies.data_changed(session, face.study_id, faces=[face.id])

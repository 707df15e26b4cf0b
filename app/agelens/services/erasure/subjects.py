"""What an erasure is about, found from the ids or names that an admin gives."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, aliased

from agelens.db.tables import Face, FaceName, Photo, Rater, Study, Trial
from agelens.errors import InvalidInput, NotFound
from agelens.services import faces, quality, studies


@dataclass(frozen=True)
class Request:
    study_id: int
    face_id: int | None = None
    rater_id: int | None = None
    same_person: bool = False  # with a face: every photo that has its `person`

    @property
    def whole_study(self) -> bool:
        return self.face_id is None and self.rater_id is None


@dataclass(frozen=True)
class Subject:
    kind: Literal["face", "rater", "study"]
    study: Study
    label: str
    since: datetime  # no copy that is older can hold it
    trials: ColumnElement[bool]
    names: tuple[str, ...] = ()  # what an imported file may have been called after
    faces: tuple[Face, ...] = ()
    rater: Rater | None = None

    @property
    def face_ids(self) -> list[int] | None:
        return [face.id for face in self.faces] or None


def find(session: Session, request: Request) -> Subject:
    study = studies.get(session, request.study_id)
    if request.face_id and request.rater_id:
        raise InvalidInput("Erase a face or a rater, not both at once.")
    if request.face_id:
        return _photos(session, study, request.face_id, same_person=request.same_person)
    if request.rater_id:
        rater = quality.get_rater(session, study.id, request.rater_id)
        names = (rater.participant_id,) if rater.participant_id else ()
        label = f"rater {rater.pseudonym}" + "".join(f" ({name})" for name in names)
        theirs = Trial.rater_id == rater.id
        return Subject("rater", study, label, rater.created_at, theirs, names, rater=rater)
    label = f"the study “{study.name}”"
    return Subject("study", study, label, study.created_at, Trial.study_id == study.id)


def face_named(session: Session, study_id: int, name: str) -> int:
    """Exactly as exports name it, or by its group photo: an erasure must not guess."""
    name = unicodedata.normalize("NFC", name)
    named = FaceName.study_id == study_id, FaceName.name.in_((name, f"{name}#1"))
    face_id = session.scalar(select(FaceName.face_id).where(*named).order_by(FaceName.name))
    if face_id is None:
        raise NotFound(f"This study has no image “{name}”. `agelens export` lists their names.")
    return face_id


def rater_named(session: Session, study_id: int, name: str) -> int:
    """By participant id or by pseudonym."""
    raters = session.scalars(select(Rater).where(Rater.study_id == study_id))
    found = [rater for rater in raters if name in (rater.participant_id, rater.pseudonym)]
    if not found:
        raise NotFound(f"No rater of this study has the participant id or pseudonym “{name}”.")
    if len(found) > 1:  # an imported export has pseudonyms as its participant ids
        raise InvalidInput(
            f"“{name}” is one rater's pseudonym and another's participant id. "
            "Erase the one that you mean from the study's Monitor page."
        )
    return found[0].id


def _photos(session: Session, study: Study, face_id: int, *, same_person: bool) -> Subject:
    """A face goes with its photo, and so with every other face in it: their crops overlap."""
    face = faces.get(session, study.id, face_id)
    chosen = aliased(Face)
    by_person = same_person and face.person is not None
    which = chosen.person == face.person if by_person else chosen.id == face.id
    photos = select(chosen.photo_id).where(chosen.study_id == study.id, which)
    ids = select(Face.id).where(Face.photo_id.in_(photos))
    return Subject(
        "face",
        study,
        f"every photo of “{face.person}”" if by_person else f"“{face.name}”",
        session.execute(
            select(func.min(Photo.created_at)).where(Photo.id.in_(photos))
        ).scalar_one(),
        Trial.face_id.in_(ids),
        tuple(session.scalars(select(FaceName.name).where(FaceName.face_id.in_(ids)))),
        tuple(session.scalars(select(Face).where(Face.id.in_(ids)).order_by(Face.id))),
    )

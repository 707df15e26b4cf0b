"""Erasing a face, a rater or a study."""

import unicodedata
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from agelens.db.database import Database
from agelens.db.tables import Study, User
from agelens.errors import InvalidInput
from agelens.services.erasure.erase import erase
from agelens.services.erasure.preview import Preview, preview
from agelens.services.erasure.subjects import Request
from agelens.web.access import ApiAdmin, ApiManagedStudy, Db, RowId
from agelens.web.queries import OptionalId

router = APIRouter(prefix="/studies/{study_id}", tags=["Erasure"])

SamePerson = Annotated[bool, Query(description="Every photo that has this face's `person`.")]


class Erased(BaseModel):
    erased: Preview
    unfinished: str | None = Field(description="Why traces remain in the database's files for now.")


async def _asked(
    study_id: RowId,
    face: OptionalId = None,
    rater: OptionalId = None,
    same_person: SamePerson = False,
) -> Request:
    return Request(study_id, face, rater, same_person)


Asked = Annotated[Request, Depends(_asked)]


def check_confirmed(study: Study, typed: str) -> None:
    if unicodedata.normalize("NFC", typed).strip() != study.name:
        raise InvalidInput("Confirm with the study's name. Nothing was erased.")


@router.get("/erasure")
def preview_erasure(_study: ApiManagedStudy, db: Db, asked: Asked) -> Preview:
    """What erasing a face, a rater or else the study would take, leave and fail to reach."""
    return preview(db, asked)


@router.delete("/faces/{face_id}")
def erase_face(
    study: ApiManagedStudy, user: ApiAdmin, db: Db, face_id: RowId, same_person: SamePerson = False
) -> Erased:
    """Erase the face's photo, and so every face in it. It cannot be undone."""
    return _erase(db, Request(study.id, face_id, same_person=same_person), user)


@router.delete("/raters/{rater_id}")
def erase_rater(study: ApiManagedStudy, user: ApiAdmin, db: Db, rater_id: RowId) -> Erased:
    """It cannot be undone."""
    return _erase(db, Request(study.id, rater_id=rater_id), user)


@router.delete("")
def erase_study(
    study: ApiManagedStudy,
    user: ApiAdmin,
    db: Db,
    confirm: Annotated[str, Query(description="The study's name.")],
) -> Erased:
    """It cannot be undone."""
    check_confirmed(study, confirm)
    return _erase(db, Request(study.id), user)


def _erase(db: Database, request: Request, user: User) -> Erased:
    erased = preview(db, request)
    return Erased(erased=erased, unfinished=erase(db, request, actor=user.name).unfinished)

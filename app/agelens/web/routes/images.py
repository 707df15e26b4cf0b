"""Face pictures for staff. Raters get theirs through their trials."""

from fastapi import APIRouter, Response

from agelens.services import images
from agelens.web.access import Db, ReadableStudy, RowId

router = APIRouter()


@router.get("/studies/{study_id}/faces/{face_id}/image")
def face_image(study: ReadableStudy, db: Db, face_id: RowId, whole: bool = False) -> Response:
    with db.read() as session:
        data = images.picture(session, study.id, face_id, whole_photo=whole)
    return Response(data, media_type="image/jpeg")

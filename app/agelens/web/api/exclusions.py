"""Leaving a face, a rater or a rating out of the statistics, and taking that back."""

from typing import Annotated

from fastapi import APIRouter, Body

from agelens.services import quality, review
from agelens.web.access import ApiAdmin, ApiManagedStudy, Db, RowId

router = APIRouter(prefix="/studies/{study_id}", tags=["Exclusions"])
Excluded = Annotated[bool, Body(embed=True)]


@router.patch("/faces/{face_id}", status_code=204)
def exclude_face(
    study: ApiManagedStudy, user: ApiAdmin, db: Db, face_id: RowId, excluded: Excluded
) -> None:
    with db.write() as session:
        review.set_excluded(session, study.id, face_id, excluded, actor=user.name)


@router.patch("/raters/{rater_id}", status_code=204)
def exclude_rater(
    study: ApiManagedStudy, user: ApiAdmin, db: Db, rater_id: RowId, excluded: Excluded
) -> None:
    with db.write() as session:
        quality.set_rater_excluded(session, study.id, rater_id, excluded, actor=user.name)


@router.patch("/ratings/{rating_id}", status_code=204)
def exclude_rating(
    study: ApiManagedStudy, user: ApiAdmin, db: Db, rating_id: RowId, excluded: Excluded
) -> None:
    with db.write() as session:
        quality.set_rating_excluded(session, study.id, rating_id, excluded, actor=user.name)

"""The review gallery: what the detector made of each photo, and corrections to it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.db.tables import Face, Study
from agelens.services import review
from agelens.web.access import Admin, Db, ManagedStudy, RowId
from agelens.web.pages import redirect, render
from agelens.web.queries import FaceSearch

router = APIRouter(prefix="/studies/{study_id}/review")
Choice = Annotated[bool, Form()]


@router.get("")
def review_page(
    request: Request,
    study: ManagedStudy,
    db: Db,
    show: str = "all",
    search: FaceSearch = "",
    page: int = 1,
) -> Response:
    with db.read() as session:
        listing = review.listing(session, study.id, show=show, search=search.strip(), page=page)
        counts = review.counts(session, study.id)
    return render(
        request,
        "review/page.html",
        study=study,
        listing=listing,
        counts=counts,
        show=show,
        search=search,
    )


@router.post("/{face_id}/whole")
def use_whole_photo(
    request: Request, study: ManagedStudy, admin: Admin, db: Db, face_id: RowId, value: Choice
) -> Response:
    with db.write() as session:
        face = review.use_whole_photo(session, study.id, face_id, value, actor=admin.name)
    return _changed(request, db, study, face)


@router.post("/{face_id}/excluded")
def set_excluded(
    request: Request, study: ManagedStudy, admin: Admin, db: Db, face_id: RowId, value: Choice
) -> Response:
    with db.write() as session:
        face = review.set_excluded(session, study.id, face_id, value, actor=admin.name)
    return _changed(request, db, study, face)


def _changed(request: Request, db: Db, study: Study, face: Face) -> Response:
    """The card stays where it is, even in a list that it has left, so a slip is easily undone."""
    if "hx-request" not in request.headers:
        return redirect(request, "/studies", study.id, "review")
    with db.read() as session:
        counts = review.counts(session, study.id)
    return render(request, "review/changed.html", study=study, face=face, counts=counts)

"""The gallery, and each face's own page."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from agelens.services import face_details, gallery, quality
from agelens.web import face_cards, findings
from agelens.web.access import Admin, Db, ManagedStudy, ReadableStudy, RowId
from agelens.web.charts import registry
from agelens.web.pages import redirect, render

router = APIRouter(prefix="/studies/{study_id}")


@router.get("/faces")
def gallery_page(
    request: Request, study: ReadableStudy, db: Db, filters: Annotated[gallery.Filters, Query()]
) -> Response:
    with db.read() as session:
        found = gallery.find(session, study.id, filters)
        return render(
            request,
            "faces/gallery.html",
            **findings.context(session, study),
            filters=filters,
            chosen=filters.model_dump(exclude_defaults=True, exclude={"page"}),
            found=found,
            cards=face_cards.cards(session, found.rows),
            conditions=gallery.conditions(session, study.id),
        )


@router.get("/faces/{face_id}")
def face_page(
    request: Request, study: ReadableStudy, db: Db, face_id: RowId, page: int = 1
) -> Response:
    with db.read() as session:
        details = face_details.load(session, study.id, face_id)
        return render(
            request,
            "faces/face.html",
            **findings.context(session, study),
            details=details,
            ratings=face_details.ratings(session, face_id, page),
            guesses=registry.figure(session, study, "guesses", face=face_id),
            same_person=face_cards.cards(
                session, gallery.by_ids(session, study.id, details.same_person)
            ),
        )


@router.post("/ratings/{trial_id}")
def set_rating(
    request: Request,
    study: ManagedStudy,
    admin: Admin,
    db: Db,
    trial_id: RowId,
    excluded: Annotated[bool, Form()],
    page: Annotated[int | None, Form()] = None,
) -> Response:
    with db.write() as session:
        trial = quality.set_rating_excluded(session, study.id, trial_id, excluded, actor=admin.name)
    notice = f"The rating of {trial.age:g} {'is left out' if trial.excluded else 'counts again'}."
    return redirect(request, "/studies", study.id, "faces", trial.face_id, notice=notice, page=page)

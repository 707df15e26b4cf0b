"""The live monitor: progress, rater quality, and what an admin can do about it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.db.tables import Consent, RaterStatistics
from agelens.services import quality, review
from agelens.services.analysis import stored
from agelens.services.monitor import lists, participants
from agelens.services.monitor.activity import activity
from agelens.web.access import Admin, Db, ManagedStudy, RowId
from agelens.web.pages import redirect, render
from agelens.web.queries import RaterSearch

router = APIRouter(prefix="/studies/{study_id}/monitor")

Excluded = Annotated[bool, Form()]
# The monitor page to return to, below the prefix, and the page of its list.
Back = Annotated[str, Form(pattern=r"^(raters(/\d+)?|ratings)?$")]
BackPage = Annotated[int | None, Form()]


@router.get("")
def overview(request: Request, study: ManagedStudy, db: Db) -> Response:
    with db.read() as session:
        return render(
            request,
            "monitor/overview.html",
            study=study,
            activity=activity(session, study),
            summary=stored.get(session, study.id, "summary"),
            slips=stored.get(session, study.id, "slips"),
            flagged=lists.raters(session, study.id, show="flagged"),
            unratable=lists.unratable_faces(session, study.id),
        )


@router.get("/raters")
def raters(
    request: Request,
    study: ManagedStudy,
    db: Db,
    show: lists.RaterList = "all",
    search: RaterSearch = "",
    page: int = 1,
) -> Response:
    with db.read() as session:
        found = lists.raters(session, study.id, show=show, search=search.strip(), page=page)
    return render(
        request, "monitor/raters.html", study=study, raters=found, show=show, search=search
    )


@router.get("/raters/{rater_id}")
def rater(
    request: Request, study: ManagedStudy, db: Db, rater_id: RowId, page: int = 1
) -> Response:
    with db.read() as session:
        found = quality.get_rater(session, study.id, rater_id)
        return render(
            request,
            "monitor/rater.html",
            study=study,
            rater=found,
            consent=found.consent_id and session.get(Consent, found.consent_id),
            statistics=session.get(RaterStatistics, rater_id),
            ratings=lists.ratings_of(session, rater_id, page=page),
        )


@router.get("/ratings")
def ratings(request: Request, study: ManagedStudy, db: Db, page: int = 1) -> Response:
    with db.read() as session:
        count, slips = lists.slips(session, study.id)
        excluded = lists.excluded_ratings(session, study.id, page=page)
    return render(
        request, "monitor/ratings.html", study=study, count=count, slips=slips, excluded=excluded
    )


@router.get("/faces")
def faces(request: Request, study: ManagedStudy, db: Db, page: int = 1) -> Response:
    with db.read() as session:
        found = lists.unratable_faces(session, study.id, page=page)
    return render(request, "monitor/faces.html", study=study, faces=found)


@router.get("/participants")
def participant_ids(request: Request, study: ManagedStudy, db: Db) -> Response:
    with db.read() as session:
        groups = participants.by_group(session, study.id)
    return render(request, "monitor/participants.html", study=study, groups=groups)


@router.post("/raters/{rater_id}")
def set_rater(
    request: Request,
    study: ManagedStudy,
    admin: Admin,
    db: Db,
    rater_id: RowId,
    excluded: Excluded,
    back: Back = "",
    page: BackPage = None,
) -> Response:
    with db.write() as session:
        rater = quality.set_rater_excluded(session, study.id, rater_id, excluded, actor=admin.name)
    notice = f"Rater {rater.pseudonym} {'is excluded' if excluded else 'counts again'}."
    return redirect(request, f"/studies/{study.id}/monitor/{back}", notice=notice, page=page)


@router.post("/ratings/{trial_id}")
def set_rating(
    request: Request,
    study: ManagedStudy,
    admin: Admin,
    db: Db,
    trial_id: RowId,
    excluded: Excluded,
    back: Back = "",
    page: BackPage = None,
) -> Response:
    with db.write() as session:
        trial = quality.set_rating_excluded(session, study.id, trial_id, excluded, actor=admin.name)
    notice = "The rating is left out." if trial.excluded else "The rating counts again."
    return redirect(request, f"/studies/{study.id}/monitor/{back}", notice=notice, page=page)


@router.post("/faces/{face_id}")
def set_face(
    request: Request,
    study: ManagedStudy,
    admin: Admin,
    db: Db,
    face_id: RowId,
    excluded: Excluded,
    page: BackPage = None,
) -> Response:
    with db.write() as session:
        review.set_excluded(session, study.id, face_id, excluded, actor=admin.name)
    return redirect(request, f"/studies/{study.id}/monitor/faces", page=page)

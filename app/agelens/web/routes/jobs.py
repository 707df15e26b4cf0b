"""Background work: the admin's list, and the live strip at the top of a study's pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from agelens.services import jobs, studies
from agelens.web.access import Admin, Db, ReadableStudy, RowId
from agelens.web.pages import redirect, render

router = APIRouter()
Back = Annotated[str, Form()]
# Routine upkeep stays out of sight unless it fails.
_SHOWN_EVEN_IF_AUTOMATIC = ("features", "import", "map")


@router.get("/jobs")
def jobs_page(request: Request, admin: Admin, db: Db) -> Response:
    with db.read() as session:
        return render(
            request,
            "jobs/list.html",
            jobs=jobs.recent(session),
            titles=jobs.TITLES,
            workers=jobs.live_workers(session),
            study_names={study.id: study.name for study in studies.visible_to(session, admin)},
        )


@router.get("/studies/{study_id}/activity")
def activity(
    request: Request,
    study: ReadableStudy,
    db: Db,
    back: str = "/",
    refresh_after: Annotated[list[str] | None, Query()] = None,
    watching: Annotated[list[int] | None, Query()] = None,
) -> Response:
    """Polls itself, and reloads the page when a job of a kind in `refresh_after` has ended."""
    with db.read() as session:
        current = jobs.needing_attention(session, study.id)
        workers = jobs.live_workers(session)
    shown = [
        job
        for job in current
        if not job.automatic or job.state == "failed" or job.kind in _SHOWN_EVEN_IF_AUTOMATIC
    ]
    watched = [job.id for job in shown if job.unfinished and job.kind in (refresh_after or ())]
    if set(watching or ()) - set(watched):
        return Response(status_code=204, headers={"HX-Refresh": "true"})
    return render(
        request,
        "jobs/activity.html",
        study=study,
        jobs=shown,
        titles=jobs.TITLES,
        stalled=not workers and any(job.unfinished for job in current),
        query={"back": back, "refresh_after": refresh_after, "watching": watched or None},
    )


@router.post("/jobs/{job_id}/cancel")
def cancel(
    request: Request, _admin: Admin, db: Db, job_id: RowId, back: Back = "/jobs"
) -> Response:
    with db.write() as session:
        jobs.cancel(session, job_id)
    return redirect(request, back)


@router.post("/jobs/{job_id}/retry")
def retry(request: Request, _admin: Admin, db: Db, job_id: RowId, back: Back = "/jobs") -> Response:
    with db.write() as session:
        jobs.retry(session, job_id)
    return redirect(request, back)

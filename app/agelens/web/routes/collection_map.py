"""The map of the collection."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from agelens.services import collection_map, jobs
from agelens.web.access import Db, ReadableStudy
from agelens.web.pages import redirect, render

router = APIRouter(prefix="/studies/{study_id}/map")


@router.get("")
def map_page(request: Request, study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        return render(
            request,
            "map/page.html",
            study=study,
            map=collection_map.status(session, study.id),
            job=jobs.latest(session, study.id, "map"),
            fewest=collection_map.FEWEST_FACES,
        )


@router.post("")
def draw(request: Request, study: ReadableStudy, db: Db) -> Response:
    """Researchers may ask too: a map changes nothing that it is drawn from."""
    with db.write() as session:
        jobs.request(session, study.id, "map")
    return redirect(request, "/studies", study.id, "map")


@router.get("/wait")
def wait(study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        job = jobs.latest(session, study.id, "map")
    headers = {} if job and job.unfinished else {"HX-Refresh": "true"}
    return Response(status_code=204, headers=headers)


@router.get("/points")
def points(study: ReadableStudy, db: Db) -> Response:
    with db.read() as session:
        return JSONResponse(collection_map.points(session, study.id))

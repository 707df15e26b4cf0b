"""Following, stopping and repeating background work."""

from fastapi import APIRouter

from agelens.services import jobs, studies
from agelens.web.access import ApiAdmin, ApiReadableStudy, ApiStaff, Db, RowId
from agelens.web.api.schemas import JobStatus

router = APIRouter(tags=["Jobs"])


@router.get("/studies/{study_id}/jobs")
def open_jobs(study: ApiReadableStudy, db: Db) -> list[JobStatus]:
    """Unfinished jobs, and failures that no later job has made good. Empty when all is done."""
    with db.read() as session:
        return [JobStatus.model_validate(job) for job in jobs.needing_attention(session, study.id)]


@router.get("/jobs/{job_id}")
def get_job(user: ApiStaff, db: Db, job_id: RowId) -> JobStatus:
    with db.read() as session:
        job = jobs.get(session, job_id)
        studies.get_visible(session, user, job.study_id)
    return JobStatus.model_validate(job)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(_admin: ApiAdmin, db: Db, job_id: RowId) -> JobStatus:
    with db.write() as session:
        return JobStatus.model_validate(jobs.cancel(session, job_id))


@router.post("/jobs/{job_id}/retry")
def retry_job(_admin: ApiAdmin, db: Db, job_id: RowId) -> JobStatus:
    with db.write() as session:
        return JobStatus.model_validate(jobs.retry(session, job_id))

"""The one transaction that deletes a subject, and every row that was made from it or names it."""

from collections.abc import Collection
from pathlib import PurePosixPath

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from agelens.db.tables import (
    FaceStatistics,
    Import,
    Invitation,
    Job,
    Photo,
    Rater,
    Study,
    Trial,
    UploadChunk,
)
from agelens.services import audit, jobs, queue, studies
from agelens.services.analysis import saving
from agelens.services.erasure import subjects
from agelens.services.erasure.subjects import Request, Subject
from agelens.services.intake.uploads import UNFINISHED
from agelens.services.models import erasure as models
from agelens.services.rating import reservations

ERASED = "erased"


def in_models(session: Session, subject: Subject) -> bool:
    """Only a rater who never gave an age has left no mark on any model."""
    rated = exists().where(subject.trials, Trial.state == "rated")
    return subject.kind != "rater" or bool(session.scalar(select(rated)))


def delete_subject(session: Session, request: Request, *, actor: str) -> list[int]:
    """Returns the studies that remain and have work waiting as a result."""
    study = queue.lock(session, request.study_id)
    subject = subjects.find(session, request)
    touched = {study.id}
    if in_models(session, subject):
        touched.update(models.erase(session, study.id, subject.face_ids))
    ids = {"faces": subject.face_ids, "rater": request.rater_id}
    detail = {"what": subject.kind} | {name: value for name, value in ids.items() if value}
    audit.record(session, actor=actor, action=ERASED, study_id=study.id, **detail)
    if subject.kind == "study":
        _delete_study(session, study.id)
        return sorted(touched - {study.id})

    reservations.release(session, study.id, subject.trials)  # gives them back to the budget
    if subject.rater:
        _delete_rater(session, subject.rater)
    else:
        session.execute(delete(Photo).where(Photo.id.in_({f.photo_id for f in subject.faces})))
    _delete_uploads(session, study.id)
    _clear_reports(session, study.id, subject.names)
    studies.data_changed(session, study.id, faces=None if subject.rater else ())
    saving.forget(session, study)
    jobs.request(session, study.id, "analyse", automatic=True)
    return sorted(touched)


def _delete_study(session: Session, study_id: int) -> None:
    for heir in studies.every(session):
        if heir.settings.prior_study_id == study_id:
            studies.change_settings(session, heir.id, {"prior_study_id": None}, actor=audit.SYSTEM)
    session.flush()
    # First, or each deleted face would update the trials that it was shown before.
    session.connection().execute(delete(Trial).where(Trial.study_id == study_id))
    session.connection().execute(delete(Study).where(Study.id == study_id))


def _delete_rater(session: Session, rater: Rater) -> None:
    # A face's mean may be their answer alone.
    rated = select(Trial.face_id).where(Trial.rater_id == rater.id)
    session.connection().execute(delete(FaceStatistics).where(FaceStatistics.face_id.in_(rated)))
    # A link for one person may be labelled with their name, and would now admit another.
    theirs = update(Invitation).filter_by(id=rater.invitation_id, kind="single")
    session.execute(theirs.values(revoked=True, label=""))
    session.execute(delete(Rater).where(Rater.id == rater.id))


def _delete_uploads(session: Session, study_id: int) -> None:
    """Nothing says what is inside an upload, so all of the study's go, and their jobs stop."""
    of_study = Import.study_id == study_id
    uploads = UploadChunk.import_id.in_(select(Import.id).where(of_study))
    session.connection().execute(delete(UploadChunk).where(uploads))
    session.execute(delete(Import).where(of_study, Import.state.in_((*UNFINISHED, "failed"))))
    # An import's result or error quotes file names and cells.
    session.execute(delete(Job).where(Job.study_id == study_id, Job.kind == "import"))


def _clear_reports(session: Session, study_id: int, names: Collection[str]) -> None:
    """A table may spell a name in any way, so the lists go whole."""
    records = session.scalars(select(Import).where(Import.study_id == study_id)).all()
    stems = {PurePosixPath(name).stem.casefold() for name in names}
    telling = {r.source for r in records if any(stem in r.source.casefold() for stem in stems)}
    for record in records:
        summary = record.options.get("summary", "")
        if any(source in summary for source in telling):
            summary = ""
        if record.source in telling:
            record.source = "(erased)"
        if record.report:
            record.report = record.report | {"summary": summary, "reading": [], "lists": {}}
        kept = {key: record.options[key] for key in record.options.keys() & {"import_id", "size"}}
        record.options = kept | {"summary": summary}

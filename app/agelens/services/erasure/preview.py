"""What an erasure will take, what it will leave, and which copies it cannot reach."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.migrate import safety_copies
from agelens.db.tables import RATED, AuditEntry, Face, Import, Photo, Rater, Study, Trial, User
from agelens.services.erasure import rows, subjects
from agelens.services.erasure.subjects import Request, Subject
from agelens.services.intake.uploads import UNFINISHED
from agelens.services.models import erasure as models
from agelens.wording import listed, plural

BACKUP_TAKEN = "backup taken"


@dataclass(frozen=True)
class Copy:
    """Something that has left the installation, as the audit log records it."""

    what: str
    file: str | None
    taken_by: str
    times: int
    last_taken: datetime


@dataclass(frozen=True)
class Preview:
    subject: str
    goes: list[str]
    stays: list[str]
    out_of_reach: list[Copy]
    other_photos_of_person: int


def preview(db: Database, request: Request) -> Preview:
    with db.read() as session:
        subject = subjects.find(session, request)
        study_id = subject.study.id
        held = rows.in_models(session, subject)
        runs = models.holding(session, study_id, subject.face_ids) if held else []
        goes = list(_own_data(session, subject))
        if runs:
            elsewhere = sum(run.study_id != study_id for run in runs)
            heirs = f" ({elsewhere:,} in studies that started from this one)" * bool(elsewhere)
            goes.append(
                f"{plural(len(runs), 'model')}{heirs}. A study that remains keeps their scores, "
                "and is retrained if its model in service goes."
            )
        unfinished = Import.study_id == study_id, Import.state.in_(UNFINISHED)
        if uploads := _count(session, Import, *unfinished):
            goes.append(f"{plural(uploads, 'unfinished upload')}, which may hold the same data.")
        if safety_copies(db):
            goes.append("The copies of the whole database that were taken before upgrades.")
        others = _other_photos_of_person(session, subject)
        stays = list(_left(db, session, subject, others))
        copies = _copies(session, subject, {study_id, *(run.study_id for run in runs)})
    return Preview(subject.label, goes, stays, copies, others)


def _own_data(session: Session, subject: Subject) -> Iterator[str]:
    study_id = subject.study.id
    ratings = plural(_count(session, Trial, subject.trials, RATED), "rating")
    if subject.kind == "study":
        photos = plural(_count(session, Photo, Photo.study_id == study_id), "photo")
        raters = plural(_count(session, Rater, Rater.study_id == study_id), "rater")
        yield f"{photos}, with their faces, features and metadata."
        yield f"{raters} and {ratings}."
        yield "Its settings, invitations, statistics, jobs and import reports."
        return
    if subject.kind == "rater":
        yield f"The rater's ids, consent and answers, and {ratings}."
    else:
        photos = plural(len({face.photo_id for face in subject.faces}), "photo")
        faces = plural(len(subject.faces), "face")
        yield f"{photos} with {faces}: {listed([face.name for face in subject.faces])}."
        yield f"Their features, metadata and estimates, and {ratings}."
    yield "The study's stored statistics, which are then computed again."
    yield "The lists of names in the study's import reports."


def _left(db: Database, session: Session, subject: Subject, other_photos: int) -> Iterator[str]:
    if other_photos:
        yield f"{plural(other_photos, 'other photo')} of the same person in this study."
    if elsewhere := list(session.scalars(select(Study.name).where(_also_holds(subject)))):
        same = "participant id" if subject.kind == "rater" else "photo"
        yield f"The same {same} in other studies: {listed(elsewhere)}."
    if subject.rater and subject.rater.user_id:
        yield f"The account “{session.get_one(User, subject.rater.user_id).name}”."
    yield "The audit log, which holds counts and row numbers but no image names or participant ids."
    if not db.is_sqlite:
        yield "What PostgreSQL has in its log, replicas and free space, until it overwrites that."


def _also_holds(subject: Subject) -> ColumnElement[bool]:
    study_id = subject.study.id
    if subject.kind == "rater":
        holders = select(Rater.study_id).where(Rater.participant_id.in_(subject.names))
    else:
        ours = select(Photo.sha256).where(Photo.study_id == study_id)
        if subject.faces:
            ours = ours.where(Photo.id.in_([face.photo_id for face in subject.faces]))
        holders = select(Photo.study_id).where(Photo.sha256.in_(ours.correlate(None)))
    return Study.id.in_(holders) & (Study.id != study_id)


def _other_photos_of_person(session: Session, subject: Subject) -> int:
    persons = {face.person for face in subject.faces if face.person}
    theirs = select(Face.photo_id).where(
        Face.study_id == subject.study.id, Face.person.in_(persons)
    )
    return len(set(session.scalars(theirs)) - {face.photo_id for face in subject.faces})


def _copies(session: Session, subject: Subject, study_ids: set[int]) -> list[Copy]:
    exported = (AuditEntry.action == "exported") & AuditEntry.study_id.in_(study_ids)
    taken = select(AuditEntry).where(exported | (AuditEntry.action == BACKUP_TAKEN))
    alike: dict[tuple[str, str | None, str], list[datetime]] = defaultdict(list)
    for entry in session.scalars(taken.where(AuditEntry.at >= subject.since)):
        detail = entry.detail
        if entry.action == BACKUP_TAKEN:
            what = "backup of everything"
        elif entry.study_id == subject.study.id or detail["what"] == "model":
            ids = ", with participant ids" * bool(detail.get("identified"))
            what = f"{detail['what']} ({detail['format']}{ids})"
        else:
            continue
        alike[what, detail.get("file"), entry.actor].append(entry.at)
    copies = [
        Copy(*key, len(times), max(times).replace(tzinfo=UTC)) for key, times in alike.items()
    ]
    return sorted(copies, key=lambda copy: copy.last_taken, reverse=True)


def _count(session: Session, table: type, *where: ColumnElement[bool]) -> int:
    return session.execute(select(func.count()).select_from(table).where(*where)).scalar_one()

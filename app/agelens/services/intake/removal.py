"""Take imported ratings away again, and bring the queue in line afterwards."""

from sqlalchemy import delete, exists, select, update

from agelens.db.database import Database
from agelens.db.tables import Import, QueueEntry, Rater, Trial
from agelens.errors import Conflict
from agelens.services import audit, queue, studies
from agelens.services.intake import reports
from agelens.services.pacing import paced

_HIDDEN = ("abandoned", "replaced", "removed")


def remove_import(db: Database, study_id: int, import_id: int, *, actor: str) -> None:
    """Its ratings vanish at once; their rows then go in short transactions."""
    with db.write() as session:
        queue.lock(session, study_id)
        record = reports.get(session, study_id, import_id)
        if record.kind != "ratings" or record.state != "done":
            raise Conflict("Only ratings that are in the study can be removed.")
        record.state = "removed"
        studies.data_changed(session, study_id, faces=())
        audit.record(
            session, actor=actor, action="import removed", study_id=study_id, import_id=import_id
        )
    settle(db, study_id)


def abandon(db: Database, study_id: int, import_id: int) -> None:
    with db.write() as session:
        unfinished = update(Import).where(Import.id == import_id, Import.state == "writing")
        session.execute(unfinished.values(state="abandoned"))
    settle(db, study_id)


def settle(db: Database, study_id: int) -> None:
    """Recount the queue and delete hidden rows. What a kill cuts short, the next call finishes."""
    hidden = select(Import.id).where(Import.study_id == study_id, Import.state.in_(_HIDDEN))
    with db.read() as session:
        queued = select(QueueEntry.face_id).where(QueueEntry.study_id == study_id)
        faces = session.scalars(queued).all()
        trials = session.scalars(select(Trial.id).where(Trial.import_id.in_(hidden))).all()
    for part in paced(db, len(faces)):
        with db.write() as session:
            queue.recount(session, study_id, faces[part])
    for part in paced(db, len(trials)):
        with db.write() as session:
            queue.lock(session, study_id)
            session.connection().execute(delete(Trial).where(Trial.id.in_(trials[part])))
    with db.write() as session:
        queue.lock(session, study_id)
        writing = exists().where(Import.study_id == study_id, Import.state == "writing")
        unused = ~exists().where(Trial.rater_id == Rater.id)
        imported = Rater.study_id == study_id, Rater.source == "import"
        session.connection().execute(delete(Rater).where(*imported, unused, ~writing))

"""The bulk of a run, its model file and predictions: reading it, and clearing it away."""

from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import ModelFile, ModelRun, Prediction
from agelens.services import audit
from agelens.services.models import history
from agelens.services.pacing import paced

# Beside the model in service, so many of the newest runs stay whole.
KEPT_AUTOMATIC = 3
KEPT_REQUESTED = 10


def read_file(session: Session, run: ModelRun) -> bytes:
    history.check_usable(run)
    pieces = select(ModelFile.data).where(ModelFile.run_id == run.id).order_by(ModelFile.number)
    return b"".join(session.scalars(pieces))


def export(db: Database, study_id: int, run_id: int, *, actor: str) -> bytes:
    """The model's file, logged so that an erasure can name the copies that it cannot reach."""
    with db.read() as session:
        data = read_file(session, history.get(session, study_id, run_id))
    with db.write() as session:
        detail = {"what": "model", "format": "safetensors", "run": run_id}
        audit.record(session, actor=actor, action="exported", study_id=study_id, **detail)
    return data


def prune(session: Session, study_id: int) -> None:
    """Reduce old runs to their scores. `sweep` then frees their space."""
    ready = (ModelRun.study_id == study_id, ModelRun.state == "ready", ~ModelRun.active)
    for automatic, kept in ((True, KEPT_AUTOMATIC), (False, KEPT_REQUESTED)):
        alike = ModelRun.settings["automatic"].as_boolean() == automatic
        older = select(ModelRun).where(*ready, alike).order_by(ModelRun.id.desc()).offset(kept)
        for run in session.scalars(older.with_for_update()):
            keep_only_scores(run, "pruned")


def keep_only_scores(run: ModelRun, state: str) -> None:
    run.state, run.active = state, False
    run.group_report = run.group_report | {"clusters": []}


def abandon(session: Session, *which: ColumnElement[bool]) -> None:
    """Stop unfinished runs from ever being published. `sweep` then removes them."""
    unfinished = update(ModelRun).where(ModelRun.state == "building", *which)
    session.execute(unfinished.values(state="abandoned"))


def sweep(db: Database, study_id: int) -> None:
    """Delete the files and predictions of runs that no longer need them, a little at a time."""
    has_bulk = exists().where(Prediction.run_id == ModelRun.id) | exists().where(
        ModelFile.run_id == ModelRun.id
    )
    unwanted = (ModelRun.study_id == study_id, ModelRun.state.not_in(("building", "ready")))
    with db.read() as session:
        run_ids = session.scalars(select(ModelRun.id).where(*unwanted, has_bulk)).all()
    for run_id in run_ids:
        _delete_bulk(db, run_id)
    with db.write() as session:
        session.execute(delete(ModelRun).where(*unwanted, ModelRun.state == "abandoned"))


def _delete_bulk(db: Database, run_id: int) -> None:
    pieces, predictions = ModelFile.run_id == run_id, Prediction.run_id == run_id
    with db.read() as session:
        numbers = session.scalars(select(ModelFile.number).where(pieces)).all()
        by_face = select(Prediction.face_id).where(predictions).order_by(Prediction.face_id)
        face_ids = session.scalars(by_face).all()
    for number in numbers:
        with db.write() as session:
            session.execute(delete(ModelFile).where(pieces, ModelFile.number == number))
    for rows in paced(db, len(face_ids)):
        with db.write() as session:
            so_far = Prediction.face_id <= face_ids[rows][-1]
            session.connection().execute(delete(Prediction).where(predictions, so_far))

"""What erasing faces does to the models that hold their features."""

from collections.abc import Collection

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agelens.db.tables import ModelFile, ModelRun
from agelens.services import jobs
from agelens.services.models import storage


def holding(
    session: Session, study_id: int, face_ids: Collection[int] | None = None
) -> list[ModelRun]:
    """The usable models that may hold these faces' features, or anything of the study's."""
    return [run for run in _lineage(session, study_id, face_ids) if run.state == "ready"]


def erase(session: Session, study_id: int, face_ids: Collection[int] | None = None) -> list[int]:
    """Reduce those models to their scores, stop those in training, and ask for new ones.

    Call it before deleting the faces or the study, in the same transaction. Returns the ids of
    the studies whose models it touched.
    """
    touched, to_retrain = set(), set()
    for run in _lineage(session, study_id, face_ids, lock=True):
        touched.add(run.study_id)
        if run.active or run.state == "building":
            to_retrain.add(run.study_id)
        if run.state == "building":
            run.state = "abandoned"
        elif run.state == "ready":
            storage.keep_only_scores(run, "erased")
        session.execute(delete(ModelFile).where(ModelFile.run_id == run.id))
    for each in sorted(to_retrain):
        jobs.request(session, each, "train", automatic=True)
    return sorted(touched)


def _lineage(
    session: Session, study_id: int, face_ids: Collection[int] | None, *, lock: bool = False
) -> list[ModelRun]:
    """The study's runs that saw any of the faces, and every run that started from one of those."""
    query = select(ModelRun).order_by(ModelRun.id)
    query = query.with_for_update() if lock else query
    # Face ids only rise. A run in training has not said yet which faces it read.
    found = [
        run
        for run in session.scalars(query.where(ModelRun.study_id == study_id))
        if face_ids is None or any(id_ <= run.settings.get("last_face_id", id_) for id_ in face_ids)
    ]
    seen = {run.id for run in found}
    for run in found:  # grows as it goes
        heirs = session.scalars(query.where(ModelRun.prior_run_id == run.id)).all()
        found += [heir for heir in heirs if heir.id not in seen]
        seen |= {heir.id for heir in heirs}
    return found

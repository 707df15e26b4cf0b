"""Ages for new photos, from a study's model in service. The photos are never stored."""

import threading
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from agelens.db.database import Database
from agelens.db.tables import ModelRun
from agelens.estimate import Estimate
from agelens.services.intake.photo_store import face_names
from agelens.services.models import history, storage
from agelens.terms import FaceMode

if TYPE_CHECKING:
    from agelens.predictor import Predictor

_MODELS_IN_MEMORY = 4
_at_work = threading.BoundedSemaphore(2)  # decoding the largest photo takes a gigabyte


@dataclass(frozen=True)
class Predicted:
    estimate: Estimate
    jpeg: bytes  # what the model saw


@dataclass(frozen=True)
class Model:
    run_id: int
    predictor: "Predictor"

    def predict(self, name: str, data: bytes, faces: FaceMode | None = None) -> list[Predicted]:
        """One photo's faces, named as an import would name them. Raises InvalidInput."""
        with _at_work:
            framed = self.predictor.frame(data, faces)
            estimates = self.predictor.estimate(name, framed)
        names = face_names(name, len(framed))
        return [
            Predicted(replace(estimate, image=image), jpeg)
            for estimate, image, (jpeg, _) in zip(estimates, names, framed, strict=True)
        ]


def model_in_service(db: Database, study_id: int) -> Model:
    """Asks the database each time, as another process may have retrained, rolled back or erased."""
    with db.read() as session:
        run = history.require_active(session, study_id)
    return _load(db, run.id, run.created_at)


@lru_cache(_MODELS_IN_MEMORY)
def _load(db: Database, run_id: int, _created_at: datetime) -> Model:
    """The time is in the key because a restored database may give the id to another run."""
    from agelens.model_file import SavedModel
    from agelens.predictor import Predictor

    with db.read() as session:
        data = storage.read_file(session, session.get_one(ModelRun, run_id))
    return Model(run_id, Predictor(SavedModel.from_bytes(data), db.config))

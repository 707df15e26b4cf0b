"""A run on its way into the database: out of sight until one last transaction swaps it in."""

from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import insert
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import Job, ModelFile, ModelRun, Prediction
from agelens.errors import Conflict
from agelens.services import features, job_runs, queue
from agelens.services.models import history, storage
from agelens.services.models.rows import PredictionRows
from agelens.services.pacing import give_way, paced
from agelens.services.progress import Cancelled, Progress

_PIECE_BYTES = 2**19
_SECONDS_A_PIECE = 0.01


@dataclass(frozen=True)
class Draft:
    db: Database
    run: ModelRun
    job: Job | None

    @classmethod
    def begin(cls, db: Database, study_id: int, preset: str | None, job: Job | None) -> Self:
        """Before anything is read, so that an erasure from now on finds the run and stops it."""
        with db.write() as session:
            study = queue.lock(session, study_id)
            storage.abandon(session, ModelRun.study_id == study_id)
            preset = preset or ("paper" if study.design == "paper" else "default")
            prior_study_id = None if preset == "paper" else study.settings.prior_study_id
            prior = history.active(session, prior_study_id, lock=True) if prior_study_id else None
            extractor = features.extractor_name(study)
            run = ModelRun(
                study_id=study_id,
                job_id=job.id if job else None,
                prior_run_id=prior.id if prior and prior.extractor == extractor else None,
                preset=preset,
                extractor=extractor,
                revision=study.revision,
                n_faces=0,
                n_rated=0,
                n_ratings=0,
                settings={"automatic": job is not None and job.automatic},
            )
            session.add(run)
        return cls(db, run, job)

    def add_file(self, data: bytes) -> None:
        for number, start in enumerate(range(0, len(data), _PIECE_BYTES)):
            with self.db.write() as session:
                self._hold(session)
                piece = data[start : start + _PIECE_BYTES]
                session.add(ModelFile(run_id=self.run.id, number=number, data=piece))
            give_way(self.db, _SECONDS_A_PIECE)

    def add_predictions(self, rows: PredictionRows, progress: Progress) -> None:
        for batch in paced(self.db, len(rows)):
            progress(batch.start / len(rows), "Saving the predictions")
            values = rows[batch]
            with self.db.write() as session:
                self._hold(session)
                session.connection().execute(insert(Prediction).values(run_id=self.run.id), values)

    def publish(self, settings: dict[str, Any], **columns: Any) -> ModelRun:
        with self.db.write() as session:
            queue.lock(session, self.run.study_id)
            job = self.job
            if job and not job_runs.is_wanted(session, job_runs.Run(job.id, job.attempt)):
                raise Cancelled
            run = self._hold(session)
            for name, value in columns.items():
                setattr(run, name, value)
            run.settings, run.state = run.settings | settings, "ready"
            history.swap_in(session, run)
            storage.prune(session, run.study_id)
        return run

    def discard(self) -> None:
        """Does nothing to a run that has been published."""
        with self.db.write() as session:
            storage.abandon(session, ModelRun.id == self.run.id)

    def _hold(self, session: Session) -> ModelRun:
        run = session.get(ModelRun, self.run.id, with_for_update=True)
        if run is None or run.state != "building":
            raise Conflict("This run was dropped: data was erased, or a newer run began.")
        return run

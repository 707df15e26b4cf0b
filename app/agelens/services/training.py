"""One training run: read the study, fit the regression and the age groups, and swap them in."""

from typing import Any

from sqlalchemy import select

from agelens.db.database import Database
from agelens.db.tables import Job, ModelRun
from agelens.learning import training as regression
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.training import train_age_groups
from agelens.learning.inputs import ModelOptions
from agelens.model_file import About, SavedModel
from agelens.services import features
from agelens.services.analysis.update import refresh
from agelens.services.models import history, snapshot, storage
from agelens.services.models.draft import Draft
from agelens.services.models.rows import PredictionRows
from agelens.services.progress import Progress, portion, silent


def train(
    db: Database, study_id: int, *, progress: Progress = silent, preset: str | None = None
) -> str:
    """Train a model and put it in service, or else leave everything as it was.

    `preset` is "default" or "paper", and by default follows the study's design.
    """
    with db.read() as session:
        running = (Job.study_id == study_id, Job.kind == "train", Job.state == "running")
        job = session.scalar(select(Job).where(*running))
        run = history.active(session, study_id)
    # A worker may have died between publishing its run and saying so.
    if not (job and run and run.job_id == job.id):
        features.ensure(db, study_id, progress=portion(progress, 0, 0.2))
        refresh(db, study_id, progress=portion(progress, 0.2, 0.25))  # excludes careless raters
        draft = Draft.begin(db, study_id, preset, job)
        try:
            run = _build(draft, portion(progress, 0.25, 1))
        except BaseException:
            draft.discard()
            raise
        finally:
            storage.sweep(db, study_id)
    return history.summary(run)


def _build(draft: Draft, progress: Progress) -> ModelRun:
    progress(0, "Reading the faces and ratings")
    with draft.db.read() as session:
        data = snapshot.load(session, draft.run.study_id, draft.run.preset)
        prior = None
        if draft.run.prior_run_id is not None:
            prior_run = session.get_one(ModelRun, draft.run.prior_run_id)
            prior = SavedModel.from_bytes(storage.read_file(session, prior_run)).ages
    study, pool, settings = data.study, data.pool, data.study.settings
    preset: Any = draft.run.preset  # ModelOptions checks it
    options = ModelOptions(preset, settings.focus_age, combine=settings.combine_models)
    result = regression.train(
        pool.vectors,
        data.labels,
        data.scale,
        options,
        prior=prior,
        progress=portion(progress, 0.05, 0.5),
    )
    groups = AgeGroups(settings.age_group_bounds)
    grouping = train_age_groups(
        pool.vectors,
        data.group_ages,
        groups,
        face_ids=pool.face_ids,
        source=settings.age_group_labels,
        person=data.labels.person,
        progress=portion(progress, 0.5, 0.85),
    )

    progress(0.85, "Saving the model")
    report = result.report
    about = About(
        extractor=pool.extractor,
        faces=data.faces,
        n_rated=report.n_rated,
        n_ratings=report.n_ratings,
        mae=report.overall.mae,
        simulated=study.simulated,
        credit=study.credit,
    )
    draft.add_file(SavedModel(about, result.model, groups, grouping.model).to_bytes())
    rows = PredictionRows(pool.face_ids, result, groups, grouping.prediction)
    draft.add_predictions(rows, portion(progress, 0.87, 1))
    notes = list(grouping.report.notes)
    if settings.prior_study_id and prior is None and preset != "paper":
        notes.append("The study to start from had no usable model, so this one starts from none.")
    return draft.publish(
        settings.model_dump(mode="json", include=set(history.MODEL_SETTINGS))
        | {"faces": data.faces, "last_face_id": int(pool.face_ids[-1]), "notes": notes},
        revision=study.revision,
        n_faces=report.n_faces,
        n_rated=report.n_rated,
        n_ratings=report.n_ratings,
        scores=report.to_json(),
        group_report=grouping.report.to_json(),
    )

"""A stored study as an experiment."""

import numpy as np

from agelens.db.database import Database
from agelens.errors import NotEnoughData
from agelens.learning.arrays import Ints
from agelens.learning.inputs import AgeScale
from agelens.services import features
from agelens.services.analysis import snapshot, update
from agelens.services.progress import Progress, portion, silent
from agelens.services.simulation.experiment import Comparison, Experiment, compare
from agelens.services.simulation.jobs import Plan
from agelens.services.simulation.replay import Collection
from agelens.survey.curve import fit_curve

FOLDS = 4
FEWEST_RATINGS = 5  # for a face's mean to stand as its truth
FEWEST_PEOPLE = 20


def simulate(db: Database, study_id: int, plan: Plan, *, progress: Progress = silent) -> Comparison:
    """The study's ratings, queue and models stay as they are."""
    features.ensure(db, study_id, progress=portion(progress, 0, 0.2))
    update.refresh(db, study_id)
    experiment = _load(db, study_id)
    return compare(experiment, plan, progress=portion(progress, 0.2, 1))


def _load(db: Database, study_id: int) -> Experiment:
    with db.read() as session:
        matrix = features.load_matrix(session, study_id)
        study = snapshot.load(session, study_id)
        ratings = snapshot.load_counted(session, study_id, matrix.face_ids)
    person = study.person[snapshot.positions(study.face_ids, matrix.face_ids)]
    everything = Collection(matrix.vectors, person, *ratings)
    source = everything.with_faces(everything.count >= FEWEST_RATINGS)
    if (people := len(np.unique(source.person))) < FEWEST_PEOPLE:
        raise NotEnoughData(
            f"A simulation needs a fully rated study: faces of at least {FEWEST_PEOPLE} people "
            f"with {FEWEST_RATINGS} or more ratings each. This one has {people}."
        )
    curve = fit_curve(source.face, source.age, resamples=0)
    return Experiment(source, folds_by_person(source.person), AgeScale(curve.ages, curve.sd))


def folds_by_person(person: Ints) -> Ints:
    people, index = np.unique(person, return_inverse=True)
    return np.random.default_rng(0).permutation(len(people))[index] % FOLDS

"""A study that is ready to train: made-up stored vectors, and simulated ratings."""

import numpy as np
from sqlalchemy import insert

from agelens.db.tables import FeatureVector
from agelens.vision.features import NAMES
from tests.support import vectors
from tests.support.rated_study import add_study


def add_trainable_study(db, n_faces=80, n_rated=60, *, ratings=3, dims=24, seed=0, **options):
    """The study, and its faces' true ages. The first `n_rated` faces are rated."""
    made = vectors.faces(n_faces, seed, dims)
    face = np.repeat(np.arange(n_rated), ratings)
    truth = made.ages[face]
    age = np.random.default_rng(seed).normal(truth, vectors.SCALE.sd_at(truth)).clip(0, 110).round()
    study = add_study(db, face, age, n_faces=n_faces, **options)
    with db.write() as session:
        for start in range(0, n_faces, 1000):
            batch = slice(start, start + 1000)
            rows = [
                {"face_id": face_id, "extractor": NAMES["lbp"], "vector": vector.tobytes()}
                for face_id, vector in zip(study.face_ids[batch], made.features[batch], strict=True)
            ]
            session.connection().execute(insert(FeatureVector), rows)
    return study, made.ages

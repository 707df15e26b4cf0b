"""A made-up pool of feature vectors whose ages are known, with simulated raters."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import insert, select

from agelens.db.tables import Face, FeatureVector
from agelens.learning.inputs import AgeScale, Labels
from agelens.services import studies
from agelens.services.features import extractor_name

_GRID = np.arange(111.0)
SCALE = AgeScale(_GRID, np.interp(_GRID, [10, 35], [2, 6.5]))


@dataclass
class Faces:
    features: np.ndarray
    ages: np.ndarray

    def rate(self, counts, seed=0, **columns):
        """Labels with counts[i] ratings of face i; faces past the end of `counts` are unrated."""
        count = np.pad(np.asarray(counts, np.intp), (0, len(self.ages) - len(counts)))
        noise = np.random.default_rng(seed).normal(size=len(count)) * SCALE.sd_at(self.ages)
        mean = np.clip(self.ages + noise / np.sqrt(np.maximum(count, 1)), 0, 110)
        return Labels(np.where(count > 0, mean, np.nan), count, **columns)


def faces(size, seed=0, dims=24):
    """Features show a face's age with an error of 0.7 rater SDs, among five other traits."""
    rng = np.random.default_rng(seed)
    ages = rng.uniform(3, 75, size)
    look = (SCALE.warp(ages) + rng.normal(0, 0.7, size)) / 4
    traits = np.column_stack([look, rng.normal(size=(size, 5))])
    mixed = traits @ np.random.default_rng(99).normal(size=(6, dims))
    return Faces((mixed + rng.normal(0, 0.05, mixed.shape)).astype(np.float32), ages)


def add_vectors(db, study_id, features):
    """Stores a row of `features` for each of the study's faces, so that none needs an image."""
    with db.write() as session:
        name = extractor_name(studies.get(session, study_id))
        ids = session.scalars(select(Face.id).filter_by(study_id=study_id).order_by(Face.id)).all()
        rows = [
            {"face_id": id_, "extractor": name, "vector": vector.tobytes()}
            for id_, vector in zip(ids, features, strict=True)
        ]
        session.execute(insert(FeatureVector), rows)
    return ids

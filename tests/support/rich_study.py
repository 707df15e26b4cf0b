"""A simulated study with something for every statistic: pairs, real ages, repeats and context."""

import io

import numpy as np
from PIL import Image as Picture
from sqlalchemy import insert, select

from agelens.db.tables import Face, FaceName, FeatureVector, Image, Study
from agelens.survey.curve import paper_sd
from agelens.vision import sketches
from agelens.vision.features import NAMES
from tests.support.rated_study import add_study

EFFECT = -3  # years, "after" minus "before"
_FEATURES = 32


def add_rich_study(db, *, n_faces=40, n_raters=16, per_rater=21, name="rich"):
    """Faces 2i and 2i + 1 are one person before and after. A rater's last answer is a repeat."""
    rng = np.random.default_rng(0)
    person, after = np.divmod(np.arange(n_faces), 2)
    real = rng.integers(8, 80, n_faces)[person]
    looks = 5 + 0.87 * real + rng.normal(0, 3, n_faces)[person] + EFFECT * after

    seen = np.stack([rng.choice(n_faces, per_rater, replace=False) for _ in range(n_raters)])
    seen[:, -1] = seen[:, 0]
    face, previous = seen.ravel(), np.pad(seen[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    rater, position = np.divmod(np.arange(len(face)), per_rater)
    noise = rng.normal(0, 1.5, n_raters)[rater] + rng.normal(0, paper_sd(looks[face]))

    study = add_study(
        db,
        face,
        np.rint(looks[face] + noise).clip(0, 110),
        rater,
        name=name,
        n_faces=n_faces,
        faces={
            "real_age": real,
            "person": [f"person-{each}" for each in person],
            "condition": np.where(after, "after", "before"),
            "extra": [{"site": ("north", "south", "west")[each % 3]} for each in person],
        },
        raters={
            "participant_id": [f"participant-{each}" for each in range(n_raters)],
            "own_age": rng.integers(18, 75, n_raters),
        },
        trials={
            "kind": np.where(position == per_rater - 1, "repeat", "main"),
            "position": position + 1,
            "previous": previous.ravel(),
            "response_ms": rng.integers(1500, 6000, len(face)),
        },
    )
    _add_pictures_and_features(db, study.id, looks, rng)
    return study


def _add_pictures_and_features(db, study_id, looks, rng):
    """One small drawing serves each decade. The vectors are made up, and follow the age."""
    pictures = [_small(sketches.draw(10 * decade + 5, decade)) for decade in range(9)]
    waves = np.sin(looks[:, None] * rng.normal(0, 0.04, _FEATURES) + rng.uniform(0, 6, _FEATURES))
    vectors = (waves + rng.normal(0, 0.25, waves.shape)).astype("<f4")
    with db.write() as session:
        session.get(Study, study_id).simulated = True
        query = select(Face.id, Face.photo_id, Face.name).where(Face.study_id == study_id)
        faces = session.execute(query.order_by(Face.id)).all()
        decades = (looks // 10).astype(int).clip(0, len(pictures) - 1)
        rows = {
            Image: [
                {"photo_id": face.photo_id, "part": 0, "data": pictures[decade]}
                for face, decade in zip(faces, decades, strict=True)
            ],
            FaceName: [{"study_id": study_id, "name": f.name, "face_id": f.id} for f in faces],
            FeatureVector: [
                {"face_id": face.id, "extractor": NAMES["lbp"], "vector": vector.tobytes()}
                for face, vector in zip(faces, vectors, strict=True)
            ],
        }
        for table, values in rows.items():
            session.connection().execute(insert(table), values)


def _small(jpeg):
    file = io.BytesIO()
    Picture.open(io.BytesIO(jpeg)).resize((96, 96)).save(file, "JPEG")
    return file.getvalue()

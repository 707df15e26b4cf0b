"""Studies with a model, or ready to train one."""

from functools import cache

import numpy as np
from sqlalchemy import insert

from agelens.db.tables import FeatureVector
from agelens.services import studies
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import import_ratings
from agelens.services.intake.sources import from_bytes
from agelens.services.training import train
from agelens.vision import sketches
from agelens.vision.features import NAMES
from tests.support import vectors
from tests.support.rated_study import add_study


def add_trainable_study(
    db, n_faces=80, n_rated=60, *, ratings=3, features="lbp", dims=24, seed=0, **options
):
    """The study, and its faces' true ages. The first `n_rated` faces are rated."""
    made = vectors.faces(n_faces, seed, dims)
    face = np.repeat(np.arange(n_rated), ratings)
    truth = made.ages[face]
    age = np.random.default_rng(seed).normal(truth, vectors.SCALE.sd_at(truth)).clip(0, 110).round()
    study = add_study(db, face, age, n_faces=n_faces, **options)
    with db.write() as session:
        studies.get(session, study.id).features = features
        for start in range(0, n_faces, 1000):
            batch = slice(start, start + 1000)
            rows = [
                {"face_id": face_id, "extractor": NAMES[features], "vector": vector.tobytes()}
                for face_id, vector in zip(study.face_ids[batch], made.features[batch], strict=True)
            ]
            session.connection().execute(insert(FeatureVector), rows)
    return study, made.ages


@cache
def sketch(index):
    """A drawn face, and the age that it looks."""
    age = 5 + index * 7 % 66
    return sketches.draw(age, index), age


def add_sketched_study(db, n_faces=36, *, name="sketched"):
    """The id of a trained study of drawn faces, each rated once at just the age that it looks."""
    with db.write() as session:
        settings = {"age_group_bounds": (38,)}
        study = studies.create(session, name=name, features="lbp", settings=settings)
    drawn = {f"{index}.jpg": sketch(index) for index in range(n_faces)}
    photos = from_bytes((image, jpeg) for image, (jpeg, _) in drawn.items())
    import_photos(db, study.id, photos, faces="as-is")
    import_ratings(db, study.id, [{"image": key, "age": age} for key, (_, age) in drawn.items()])
    train(db, study.id)
    return study.id

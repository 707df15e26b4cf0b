"""A fully rated study of made-up vectors, two photos to a person."""

import numpy as np

from tests.support.rated_study import add_study
from tests.support.vectors import SCALE, add_vectors, faces


def add_replayable_study(db, size=80, ratings=8, **options):
    pool = faces(size)
    face = np.repeat(np.arange(size), ratings)
    looks = pool.ages[face]
    age = np.random.default_rng(0).normal(looks, SCALE.sd_at(looks)).round().clip(0, 110)
    people = {"person": [f"p{number // 2}" for number in range(size)]}
    study = add_study(db, face, age, faces=people, **options)
    add_vectors(db, study.id, pool.features)
    return study.id

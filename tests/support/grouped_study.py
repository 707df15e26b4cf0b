"""A study of drawn faces with ratings and some real ages, to fit age groups on."""

import numpy as np
from sqlalchemy import select

from agelens.db.tables import Face, Image
from agelens.vision.sketches import draw
from tests.support.rated_study import add_study

# Two children, too few for a group, and 58 faces from 12 to 69. Every second one has a real age.
AGES = np.r_[4, 6, np.arange(12, 70)].astype(float)
BOUNDS = (10, 25, 45)


def add_grouped_study(db):
    face = np.repeat(np.arange(len(AGES)), 2)
    study = add_study(
        db,
        face,
        AGES[face] + np.resize([-1, 1], len(face)),
        settings={"age_group_bounds": BOUNDS},
        faces={
            "name": [f"<b>é{index}.jpg" for index in range(len(AGES))],
            "real_age": [None if index % 2 else age + 3 for index, age in enumerate(AGES.tolist())],
        },
    )
    with db.write() as session:
        photos = select(Face.photo_id).where(Face.study_id == study.id).order_by(Face.id)
        for index, photo_id in enumerate(session.scalars(photos).all()):
            session.add(Image(photo_id=photo_id, part=0, data=draw(AGES[index], index)))
    return study

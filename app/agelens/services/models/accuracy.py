"""The model in service against the ratings: face by face, and by groups of the metadata."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow
from agelens.db.tables import Face, FaceStatistics, ModelRun, Prediction
from agelens.errors import NotEnoughData
from agelens.learning.age_groups.threshold import distinct_people
from agelens.learning.arrays import at_most
from agelens.learning.inputs import AgeScale
from agelens.learning.residuals import Residuals
from agelens.learning.results import Score
from agelens.learning.scoring import MIN_FACES, score
from agelens.services.analysis import stored
from agelens.services.analysis.variance import groups_of
from agelens.services.models.snapshot import person_codes

_MOST_FACES = 500  # scored in one group, as a page waits for it
_PRIME, _GOLDEN_STEP = 10_007, 6185
_OWN_COLUMNS = {"condition": Face.condition, "real_age": Face.real_age}


def held_out(
    session: Session, run: ModelRun, *columns: Any, about: int | None = None
) -> Sequence[AnyRow]:
    """`columns` for each face that the run was scored on, and that is still rated and included.

    With `about`, for an even sample of about so many.
    """
    query = (
        select(*columns)
        .select_from(Prediction)
        .join(Face)
        .join(FaceStatistics)
        .where(Prediction.run_id == run.id, Prediction.out_of_fold.is_not(None), ~Face.excluded)
    )
    if about is not None and run.n_rated > about:
        # A plain stride would keep in step with a paired design, and show one condition only.
        scattered = Prediction.face_id % _PRIME * _GOLDEN_STEP % _PRIME
        query = query.where(scattered < _PRIME * about // run.n_rated)
    return session.connection().execute(query.order_by(Prediction.face_id)).all()


def metadata_columns(session: Session, run: ModelRun) -> list[str]:
    """Those in which a scored face has a value. `person` is left out: it names people."""
    faces = held_out(session, run, cast(Face.extra, Text), *_OWN_COLUMNS.values())
    documents, *own = zip(*faces, strict=True) if faces else ((), (), ())
    extra = {column for document in set(documents) for column in json.loads(document)}
    filled = zip(_OWN_COLUMNS, own, strict=True)
    return sorted(extra | {name for name, values in filled if set(values) - {None}})


def by_metadata(session: Session, run: ModelRun, column: str) -> list[Score]:
    """Worked out when asked for, so that metadata imported after training counts too."""
    rated = (FaceStatistics.adjusted_age, Prediction.out_of_fold, FaceStatistics.n_ratings)
    faces = held_out(session, run, *rated, Face.person, _OWN_COLUMNS.get(column, Face.extra))
    values = [face[-1] if column in _OWN_COLUMNS else face.extra.get(column) for face in faces]
    labels, group = groups_of(values)
    curve = stored.curve(session, run.study_id)
    scale = AgeScale(curve.ages, curve.sd)
    scores = []
    for index, label in enumerate(labels):
        rows = np.flatnonzero(group == index)
        if len(rows) >= MIN_FACES:
            some = [faces[row] for row in at_most(_MOST_FACES, rows, np.random.default_rng(0))]
            observed, predicted, count = np.array([face[:3] for face in some], float).T
            people = distinct_people(person_codes([face.person for face in some]))
            overall = score(Residuals(scale, observed, predicted, count, people), seed=0)[0]
            scores.append(replace(overall, label=label))
    if len(scores) < 2:
        raise NotEnoughData(
            f"Comparing by “{column}” needs two of its values with {MIN_FACES} rated faces each."
        )
    return scores

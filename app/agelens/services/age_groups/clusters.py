"""Each age group's clusters as faces, and the clusters nearest to one face."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceName, Prediction
from agelens.errors import NotEnoughData, NotFound
from agelens.learning.age_groups.local_models import log_similarities
from agelens.services import faces
from agelens.services.age_groups.overview import TrainedGroups

NEAREST_SHOWN = 3


@dataclass(frozen=True)
class Strip:
    label: str
    number: int  # within its group, from the youngest cluster
    size: int
    mean_age: float
    faces: dict[int, str]  # names by id, the most typical first


@dataclass(frozen=True)
class Neighbour:
    strip: Strip
    to_centroid: float
    to_subspace: float
    similarity: float


@dataclass(frozen=True)
class Placement:
    face: Face
    prediction: Prediction
    probabilities: dict[str, float]
    group_of_age: str
    nearest: list[Neighbour]


def strips(session: Session, run: TrainedGroups) -> list[Strip]:
    """In the report's order, without faces that have been erased or excluded since training."""
    clusters, labels = run.report.clusters, run.groups.labels
    # Bounded: a dozen faces a cluster, and under 50 clusters in each of at most 20 groups.
    typical = [face for cluster in clusters for face in cluster.typical_faces]
    present = select(Face.id, Face.name).where(Face.id.in_(typical), ~Face.excluded)
    names = dict(session.execute(present).all())
    order = sorted((cluster.group, cluster.mean_age, i) for i, cluster in enumerate(clusters))
    groups = [group for group, _, _ in order]
    number = {i: rank - groups.index(group) + 1 for rank, (group, _, i) in enumerate(order)}
    return [
        Strip(
            labels[cluster.group],
            number[index],
            cluster.size,
            cluster.mean_age,
            {face: names[face] for face in cluster.typical_faces if face in names},
        )
        for index, cluster in enumerate(clusters)
    ]


def face_named(session: Session, study_id: int, name: str) -> int:
    found = session.get(FaceName, (study_id, unicodedata.normalize("NFC", name).strip()))
    if found is None:
        raise NotFound(f"This study has no face named “{name}”.")
    return found.face_id


def place(session: Session, study_id: int, run: TrainedGroups, face_id: int) -> Placement:
    face = faces.get(session, study_id, face_id)
    prediction = session.get(Prediction, (run.run_id, face_id))
    if not (prediction and prediction.group_position and prediction.group_probabilities):
        raise NotEnoughData(f"“{face.name}” was not in the study when the model was trained.")
    models, scoring = run.report.local_models()
    squared = models.distances(np.array([prediction.group_position]))
    log_similarity = log_similarities(*squared, scoring)[0]
    to_centroid, to_subspace = np.sqrt(squared)[:, 0]
    all_strips = strips(session, run)
    labels = run.groups.labels
    return Placement(
        face,
        prediction,
        dict(zip(labels, prediction.group_probabilities, strict=True)),
        labels[int(run.groups.assign(prediction.age))],
        [
            Neighbour(all_strips[i], to_centroid[i], to_subspace[i], np.exp(log_similarity[i]))
            for i in np.argsort(-log_similarity)[:NEAREST_SHOWN]
        ],
    )

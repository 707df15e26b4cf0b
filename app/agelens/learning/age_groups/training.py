"""One call from a study's arrays to its age group model, predictions and report."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.classifier import Kind, LocalAgeGroupClassifier, Variant
from agelens.learning.age_groups.model import AgeGroupModel, GroupPrediction
from agelens.learning.age_groups.report import TYPICAL_FACES, Accuracy, Cluster, GroupReport
from agelens.learning.age_groups.threshold import distinct_people
from agelens.learning.age_groups.tuning import N_FOLDS
from agelens.learning.arrays import Floats, Ints, blocks
from agelens.learning.validation import whole_groups

MIN_PEOPLE = N_FOLDS
MAX_FACES = 20_000


@dataclass(frozen=True)
class GroupTraining:
    model: AgeGroupModel | None
    # Out of fold for training faces. Positions are in the space of the report's clusters.
    prediction: GroupPrediction | None
    report: GroupReport


def train_age_groups(
    features: Floats,
    ages: Floats,
    groups: AgeGroups,
    *,
    face_ids: ArrayLike,
    source: str = "perceived",
    person: Ints | None = None,
    seed: int = 0,
    progress: Callable[[float, str], None] = lambda fraction, message: None,
) -> GroupTraining:
    """`features` is the pool, (n, d); `ages` is NaN and `person` is -1 where unknown."""
    person = distinct_people(np.full(len(ages), -1) if person is None else person)
    group = groups.assign(ages)
    known = np.flatnonzero(np.isfinite(ages))
    counts = np.bincount(group[known], minlength=len(groups)).tolist()
    sample = known[whole_groups(person[known], MAX_FACES, np.random.default_rng(seed))]
    people = np.array([len(set(person[sample][group[sample] == g])) for g in range(len(groups))])
    trained = np.flatnonzero(people >= MIN_PEOPLE)
    notes = _notes(groups, people, sampled=len(sample) < len(known))
    if len(trained) < 2:
        return GroupTraining(None, None, GroupReport(list(groups.bounds), source, counts, notes))

    rows = sample[np.isin(group[sample], trained)]
    classifier = LocalAgeGroupClassifier(random_state=seed).fit(
        features if len(rows) == len(features) else features[rows],
        group[rows],
        ages=ages[rows],
        person=person[rows],
        progress=lambda fraction: progress(fraction, "Fitting the age groups"),
    )
    models = {
        kind: AgeGroupModel(groups, trained, variant.scorer)
        for kind, variant in classifier.variants_.items()
    }
    predictions = _out_of_fold(models, classifier.variants_, features, rows)
    report = GroupReport(
        list(groups.bounds),
        source,
        counts,
        notes,
        chosen=classifier.kind_,
        # Faces of a thin group count too, as misses.
        accuracy={
            kind: Accuracy.measure(each.probabilities[known], group[known], person[known])
            for kind, each in predictions.items()
        },
        settings={k: _settings(each) for k, each in classifier.variants_.items()},
        clusters=_clusters(
            classifier.variants_["local"], trained, ages[rows], np.asarray(face_ids)[rows]
        ),
    )
    chosen = predictions[classifier.kind_]
    prediction = GroupPrediction(chosen.probabilities, predictions["local"].position)
    return GroupTraining(models[classifier.kind_], prediction, report)


def _notes(groups: AgeGroups, people: Ints, *, sampled: bool) -> list[str]:
    thin = ", ".join(
        f"{label} has {count}"
        for label, count in zip(groups.labels, people, strict=True)
        if count < MIN_PEOPLE
    )
    notes = []
    if np.count_nonzero(people >= MIN_PEOPLE) < 2:
        notes.append(
            f"There is no age group classifier: it needs two groups with faces of {MIN_PEOPLE} "
            f"people each, and {thin}."
        )
    elif thin:
        notes.append(f"An age group needs faces of {MIN_PEOPLE} people to be predicted: {thin}.")
    if sampled:
        notes.append(f"The age groups were fitted on a random {MAX_FACES:,} of the faces.")
    return notes


def _out_of_fold(
    models: dict[Kind, AgeGroupModel], variants: dict[Kind, Variant], features: Floats, rows: Ints
) -> dict[Kind, GroupPrediction]:
    found = {}
    for kind, variant in variants.items():
        model = models[kind]
        probabilities = np.empty((len(features), len(model.groups)))
        position = np.empty((len(features), variant.position.shape[1]))
        probabilities[rows] = model.over_all_groups(variant.outcome.probabilities)
        position[rows] = variant.position
        found[kind] = GroupPrediction(probabilities, position)
    others = np.setdiff1d(np.arange(len(features)), rows)
    for block in blocks(len(others)):
        # The variants share their landmarks, and the kernel is most of the work.
        kernel = models["local"].scorer.landmarks.kernel(features[others[block]])
        for kind, model in models.items():
            unseen = model.at(model.scorer.place(kernel))
            found[kind].probabilities[others[block]] = unseen.probabilities
            found[kind].position[others[block]] = unseen.position
    return found


def _settings(variant: Variant) -> dict[str, Any]:
    return asdict(variant.outcome.candidate) | {
        "sub_classes": variant.outcome.space.name,
        "dimensions": variant.position.shape[1],
        "penalty": variant.outcome.penalty,
        "n_clusters": len(variant.scorer.models.group),
        "log_loss": variant.outcome.log_loss,
    }


def _clusters(variant: Variant, trained: Ints, ages: Floats, face_ids: Ints) -> list[Cluster]:
    models = variant.scorer.models
    clusters = []
    for index, centroid in enumerate(models.centroids):
        members = np.flatnonzero(variant.cluster == index)
        nearest = np.linalg.norm(variant.position[members] - centroid, axis=1).argsort()
        clusters.append(
            Cluster(
                group=int(trained[models.group[index]]),
                size=len(members),
                mean_age=float(ages[members].mean()),
                typical_faces=face_ids[members[nearest[:TYPICAL_FACES]]].tolist(),
                centroid=centroid.tolist(),
                subspace=models.subspaces[index].tolist(),
            )
        )
    return clusters

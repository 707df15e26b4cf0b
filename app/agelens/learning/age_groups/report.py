"""What a training run found out about the age groups, in a form that is stored as JSON."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from agelens.learning.age_groups.local_models import LocalModels, Scoring
from agelens.learning.age_groups.threshold import Share, share
from agelens.learning.arrays import Floats, Ints

TYPICAL_FACES = 12


@dataclass(frozen=True)
class Accuracy:
    confusion: list[list[int]]  # a row for each true group, a column for each predicted one
    exact: Share
    within_one: Share
    mean_confidence: float  # of the chosen group; calibrated, it is near the exact accuracy

    @classmethod
    def measure(cls, probabilities: Floats, group: Ints, person: Ints) -> Self:
        """Of (n, groups) probabilities, for n ≥ 1 faces."""
        predicted = probabilities.argmax(axis=1)
        size = probabilities.shape[1]
        confusion = np.bincount(group * size + predicted, minlength=size**2).reshape(size, size)
        return cls(
            confusion.tolist(),
            share(predicted == group, person),
            share(abs(predicted - group) <= 1, person),
            float(probabilities.max(axis=1).mean()),
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        shares = Share(**data["exact"]), Share(**data["within_one"])
        return cls(data["confusion"], *shares, data["mean_confidence"])


@dataclass(frozen=True)
class Cluster:
    group: int
    size: int
    mean_age: float
    typical_faces: list[int]  # ids, nearest to the centroid first
    centroid: list[float]
    subspace: list[list[float]]


@dataclass(frozen=True)
class GroupReport:
    bounds: list[int]
    source: str  # of the ages: "perceived" or "real"
    counts: list[int]  # of faces with an age, by group
    notes: list[str]
    # The rest is empty when there were too few faces for a classifier.
    chosen: str | None = None  # "local" or "global"
    accuracy: dict[str, Accuracy] = field(default_factory=dict)  # of both, out of fold
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # of both
    clusters: list[Cluster] = field(default_factory=list)  # of the local one

    def local_models(self) -> tuple[LocalModels, Scoring]:
        group = np.array([cluster.group for cluster in self.clusters])
        size = np.array([cluster.size for cluster in self.clusters])
        models = LocalModels(
            group,
            size / np.bincount(group, size)[group],
            np.array([cluster.centroid for cluster in self.clusters]),
            np.array([cluster.subspace for cluster in self.clusters]),
        )
        return models, Scoring(**self.settings["local"]["scoring"])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        accuracy = {kind: Accuracy.from_json(each) for kind, each in data["accuracy"].items()}
        clusters = [Cluster(**each) for each in data["clusters"]]
        return replace(cls(**data), accuracy=accuracy, clusters=clusters)

"""A fitted age group classifier: prediction and storage, with NumPy alone."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from agelens.errors import InvalidInput
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.calibration import Calibration
from agelens.learning.age_groups.landmarks import Landmarks
from agelens.learning.age_groups.local_models import LocalModels, Scoring, log_similarities
from agelens.learning.arrays import Floats, Ints, blocks


@dataclass(frozen=True)
class Scorer:
    """Features -> the discriminant's space -> local models -> probabilities."""

    landmarks: Landmarks
    weights: Floats  # (m, k)
    offset: Floats  # (k,)
    models: LocalModels
    scoring: Scoring
    calibration: Calibration

    def project(self, features: Floats) -> Floats:
        """(n, d) -> (n, k)."""
        position = np.empty((len(features), len(self.offset)))
        for block in blocks(len(features)):
            position[block] = self.place(self.landmarks.kernel(features[block]))
        return position

    def place(self, kernel: Floats) -> Floats:
        """(n, m) kernel values at the landmarks -> (n, k)."""
        return (kernel @ self.weights - self.offset).astype(np.float64)

    def probabilities(self, position: Floats) -> Floats:
        """(n, k) -> (n, groups that were trained)."""
        result = np.empty((len(position), len(self.calibration.biases)))
        for block in blocks(len(position)):
            similarity = log_similarities(*self.models.distances(position[block]), self.scoring)
            scores = self.models.log_scores(similarity, self.scoring.best)
            result[block] = np.exp(self.calibration.log_probabilities(scores))
        return result


@dataclass(frozen=True)
class GroupPrediction:
    probabilities: Floats  # (n, groups); 0 for a group too thin to train
    position: Floats  # (n, k) in the discriminant's space

    @property
    def group(self) -> Ints:
        return self.probabilities.argmax(axis=1)


@dataclass(frozen=True)
class AgeGroupModel:
    groups: AgeGroups
    trained: Ints  # the groups that the scorer knows, in its order
    scorer: Scorer

    @property
    def n_features(self) -> int:
        return int(self.scorer.landmarks.points.shape[1])

    def predict(self, features: Floats) -> GroupPrediction:
        return self.at(self.scorer.project(features))

    def at(self, position: Floats) -> GroupPrediction:
        return GroupPrediction(self.over_all_groups(self.scorer.probabilities(position)), position)

    def over_all_groups(self, probabilities: Floats) -> Floats:
        """(n, trained groups) -> (n, groups)."""
        return probabilities @ np.eye(len(self.groups))[self.trained]

    def to_parts(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        scorer = self.scorer
        arrays = {
            "trained": self.trained,
            "weights": scorer.weights,
            "offset": scorer.offset,
            "biases": scorer.calibration.biases,
            **asdict(scorer.landmarks),
            **asdict(scorer.models),
        }
        values = {
            "bounds": list(self.groups.bounds),
            "scoring": asdict(scorer.scoring),
            "slope": scorer.calibration.slope,
        }
        return {name: np.ascontiguousarray(each) for name, each in arrays.items()}, values

    @classmethod
    def from_parts(cls, arrays: Mapping[str, NDArray[Any]], values: Mapping[str, Any]) -> Self:
        try:
            scorer = Scorer(
                Landmarks(*(arrays[name] for name in Landmarks.__dataclass_fields__)),
                arrays["weights"],
                arrays["offset"],
                LocalModels(*(arrays[name] for name in LocalModels.__dataclass_fields__)),
                Scoring(**values["scoring"]),
                Calibration(values["slope"], arrays["biases"]),
            )
            model = cls(AgeGroups(tuple(values["bounds"])), arrays["trained"], scorer)
            # One prediction touches every part, so it shows any that do not fit together.
            with np.errstate(all="ignore"):
                trial = model.predict(np.zeros((1, model.n_features), np.float32))
            ungrouped = scorer.models.group.shape != scorer.models.share.shape
            if ungrouped or not np.isfinite(trial.probabilities).all():
                raise ValueError("its parts do not agree")
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InvalidInput("The model's age group classifier is damaged.") from error
        return model

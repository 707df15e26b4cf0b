"""A run's predictions as table rows, made a batch at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.model import GroupPrediction
from agelens.learning.training import TrainingResult
from agelens.survey.arrays import with_none

_DECIMALS = 5  # these lists are stored as text


@dataclass(frozen=True)
class PredictionRows:
    face_ids: NDArray[np.int64]
    result: TrainingResult
    groups: AgeGroups
    classified: GroupPrediction | None

    def __len__(self) -> int:
        return len(self.face_ids)

    def __getitem__(self, rows: slice) -> list[dict[str, Any]]:
        ages = self.result.predictions
        group = self.groups.assign(ages.age[rows])
        columns: dict[str, NDArray[Any]] = {
            "face_id": self.face_ids[rows],
            "age": ages.age[rows],
            "low": ages.low[rows],
            "high": ages.high[rows],
            "unusual": ages.unlike[rows],
            "out_of_fold": with_none(self.result.out_of_fold[rows]),
            "assisted_age": with_none(self.result.assisted[rows]),
        }
        if self.classified is not None:
            probabilities = self.classified.probabilities[rows]
            group = probabilities.argmax(axis=1)
            columns["group_probabilities"] = probabilities.round(_DECIMALS)
            columns["group_position"] = self.classified.position[rows].round(_DECIMALS)
        columns["age_group"] = np.array(self.groups.labels)[group]
        lists = (column.tolist() for column in columns.values())
        return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]

"""Lee and Ro's classifier, tuned by cross-validation, with scikit-learn's interface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from agelens.learning.age_groups import subclasses
from agelens.learning.age_groups.clustering import GroupTrees
from agelens.learning.age_groups.discriminant import FoldRidge, KernelBasis, fisher_axes
from agelens.learning.age_groups.local_models import LocalModels
from agelens.learning.age_groups.model import Scorer
from agelens.learning.age_groups.tuning import (
    N_FOLDS,
    ONE_CLUSTER,
    Outcome,
    Space,
    best_penalty,
    outcomes,
    person_folds,
)
from agelens.learning.arrays import Floats, Ints

Kind = Literal["local", "global"]

AGE_DIMENSIONS = (7, 3)
APPEARANCE_DIMENSIONS = 12


@dataclass(frozen=True)
class Variant:
    """The best candidate of one kind, refitted on all the training faces."""

    outcome: Outcome
    scorer: Scorer
    position: Floats  # (n, k): the points that were clustered
    cluster: Ints  # (n,)


class LocalAgeGroupClassifier(ClassifierMixin, BaseEstimator):
    """Scores each group by the clusters of its faces in a discriminant space.

    After `fit`, `variants_` holds the best "local" candidate and the best "global" one, which has
    one cluster a group. `kind_` names the one that predicts: that with the lower cross-validated
    log loss, unless `kind` fixes it.
    """

    def __init__(self, kind: Kind | None = None, random_state: int | None = 0) -> None:
        self.kind = kind
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        ages: Floats | None = None,
        person: ArrayLike | None = None,
        progress: Callable[[float], None] = lambda fraction: None,
    ) -> Self:
        """X is (n, d). `ages` refine the groups y; faces of one `person` stay in one fold."""
        features, y = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=N_FOLDS)
        check_classification_targets(y)
        self.classes_, group = np.unique(y, return_inverse=True)
        people = np.unique(np.arange(len(group)) if person is None else person, return_inverse=True)
        if len(self.classes_) < 2 or len(people[0]) < N_FOLDS:
            raise ValueError(f"Training needs more than one class, and {N_FOLDS} people.")
        rng = np.random.default_rng(self.random_state)
        fold = person_folds(people[1], group, rng)
        basis = KernelBasis(features, rng)
        age_bands = group if ages is None else subclasses.by_age(ages, group)
        spaces, targets = _spaces(age_bands, subclasses.by_appearance(basis.rows, group, rng))
        ridge = FoldRidge(basis.rows, targets, fold)
        penalty = best_penalty(ridge, spaces[0])

        best: dict[Kind, Outcome] = {}
        for done, space in enumerate(spaces, start=1):
            progress(done / (len(spaces) + 1))
            for outcome in outcomes(ridge, penalty, space, group, fold, rng):
                kind: Kind = "global" if outcome.candidate.cut == ONE_CLUSTER else "local"
                if kind not in best or outcome.log_loss < best[kind].log_loss:
                    best[kind] = outcome
        self.variants_ = {kind: _refit(best[kind], basis, ridge, group, rng) for kind in best}
        self.kind_ = self.kind or min(best, key=lambda kind: best[kind].log_loss)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        scorer = self.variants_[self.kind_].scorer
        features = validate_data(self, X, dtype=np.float32, reset=False)
        return scorer.probabilities(scorer.project(features))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _spaces(age_bands: Ints, looks: Ints) -> tuple[list[Space], Floats]:
    """The candidate discriminants, and the indicators of their classes side by side."""
    by_age, by_look = (np.eye(classes.max() + 1)[classes] for classes in (age_bands, looks))
    split = by_age.shape[1]
    spaces = [Space("age", age_bands, slice(split), size) for size in AGE_DIMENSIONS]
    spaces.append(Space("appearance", looks, slice(split, None), APPEARANCE_DIMENSIONS))
    return spaces, np.hstack([by_age, by_look])


def _refit(
    outcome: Outcome, basis: KernelBasis, ridge: FoldRidge, group: Ints, rng: np.random.Generator
) -> Variant:
    space, candidate = outcome.space, outcome.candidate
    outputs = ridge.outputs(outcome.penalty)[:, space.columns]
    axes = fisher_axes(outputs, space.classes, space.dimensions)
    position = outputs @ axes
    cluster = GroupTrees(position, group, rng).cut(candidate.cut)
    weights = basis.on_kernel(ridge.weights(outcome.penalty)[:, space.columns] @ axes)
    scorer = Scorer(
        basis.landmarks,
        weights,
        basis.mean @ weights,
        LocalModels.fit(position, group, cluster, candidate.subspace_size),
        candidate.scoring,
        outcome.calibration,
    )
    return Variant(outcome, scorer, position, cluster)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from agelens.learning.age_groups.classifier import LocalAgeGroupClassifier
from agelens.learning.age_groups.tuning import person_folds


def interleaved_modes(n, seed):
    """Three groups of eight modes each, scattered among each other at random in 200 dimensions."""
    mode = np.arange(n) % 24
    layout = np.random.default_rng(0)
    centres = layout.normal(size=(24, 3)) @ layout.normal(size=(3, 200))
    return centres[mode] + np.random.default_rng(seed).normal(size=(n, 200)), mode % 3


def test_local_models_win_clearly_when_groups_have_several_modes():
    train, test = interleaved_modes(360, seed=1), interleaved_modes(900, seed=2)
    tuned = LocalAgeGroupClassifier().fit(*train)
    baseline = LocalAgeGroupClassifier(kind="global").fit(*train)
    assert tuned.kind_ == "local"
    assert tuned.score(*test) > 0.97
    assert tuned.score(*test) > baseline.score(*test) + 0.1


def test_it_keeps_scikit_learns_conventions():
    rng = np.random.default_rng(0)
    y = np.array(["young", "old"] * 20)
    X = rng.normal(size=(40, 6)) + 3 * (y == "old")[:, None]
    classifier = LocalAgeGroupClassifier(random_state=3)
    with pytest.raises(NotFittedError):
        classifier.predict(X)
    probabilities = classifier.fit(X, y).predict_proba(X)
    assert classifier.classes_.tolist() == ["old", "young"]
    assert classifier.predict(X).tolist() == y.tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(clone(classifier).fit(X, y).predict_proba(X), probabilities)
    with pytest.raises(ValueError, match="6 features"):
        classifier.predict(X[:, :5])
    with pytest.raises(ValueError, match="more than one class"):
        classifier.fit(X, np.zeros(40))


@given(st.integers(0, 1000))
def test_a_person_stays_in_one_fold_and_each_fold_has_each_group(seed):
    rng = np.random.default_rng(seed)
    person = rng.permutation(np.repeat(np.arange(15), rng.integers(1, 4, size=15)))
    fold = person_folds(person, person % 3, rng)
    assert len(set(zip(person, fold, strict=True))) == 15
    assert len(set(zip(person % 3, fold, strict=True))) == 15

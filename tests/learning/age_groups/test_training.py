import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agelens.errors import InvalidInput
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.model import AgeGroupModel
from agelens.learning.age_groups.report import GroupReport
from agelens.learning.age_groups.training import train_age_groups

GROUPS = AgeGroups((10, 30, 50))


def train(features, ages, groups=GROUPS, **options):
    ids = 1000 + np.arange(len(ages))
    return train_age_groups(features.astype(np.float32), ages, groups, face_ids=ids, **options)


@pytest.fixture(scope="module")
def study():
    """300 faces with an age, two of them under ten, and 1,500 without."""
    rng = np.random.default_rng(0)
    truth = np.r_[4, 6, rng.uniform(10, 70, 1798)]
    features = np.outer(truth / 15, rng.normal(size=30)) + rng.normal(scale=2, size=(1800, 30))
    result = train(features, np.where(np.arange(1800) < 300, truth, np.nan))
    return features.astype(np.float32), GROUPS.assign(truth), result


def test_a_thin_group_is_reported_and_never_predicted(study):
    *_, result = study
    assert result.report.notes == [
        "An age group needs faces of 5 people to be predicted: 0-9 has 2."
    ]
    assert not result.prediction.probabilities[:, 0].any()
    assert [sum(row) for row in result.report.accuracy["local"].confusion] == result.report.counts


def test_probabilities_and_reported_accuracy_hold_on_unseen_faces(study):
    _, group, result = study
    hit = (result.prediction.group == group)[300:]
    confidence = result.prediction.probabilities.max(axis=1)[300:]
    reported = result.report.accuracy[result.report.chosen].exact
    assert hit.mean() > 0.7
    assert reported.low < hit.mean() < reported.high
    assert reported.count == np.sum((result.prediction.group == group)[:300])
    for half in (confidence < np.median(confidence), confidence >= np.median(confidence)):
        assert confidence[half].mean() == pytest.approx(hit[half].mean(), abs=0.06)


def test_clusters_name_their_own_faces_nearest_first(study):
    _, group, result = study
    assert sum(cluster.size for cluster in result.report.clusters) == 298
    for cluster in result.report.clusters:
        rows = np.array(cluster.typical_faces) - 1000
        distances = np.linalg.norm(result.prediction.position[rows] - cluster.centroid, axis=1)
        assert set(group[rows]) == {cluster.group}
        assert np.all(np.diff(distances) >= 0)


def test_model_and_report_survive_storage(study):
    features, _, result = study
    arrays, values = result.model.to_parts()
    model = AgeGroupModel.from_parts(arrays, json.loads(json.dumps(values)))
    expected = result.prediction.probabilities[300:]
    assert model.predict(features[300:]).probabilities == pytest.approx(expected, abs=1e-4)
    stored = json.loads(json.dumps(result.report.to_json(), allow_nan=False))
    assert GroupReport.from_json(stored) == result.report


def test_any_missing_or_cut_part_is_refused(study):
    arrays, values = study[2].model.to_parts()
    for name, array in arrays.items():
        for damaged in ({**arrays, name: array[:-1]}, {k: arrays[k] for k in arrays if k != name}):
            with pytest.raises(InvalidInput, match="damaged"):
                AgeGroupModel.from_parts(damaged, values)


def test_photos_of_one_person_cannot_vouch_for_each_other():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 4)
    features = rng.normal(size=(60, 300))[person] + rng.normal(scale=0.1, size=(240, 300))
    ages = rng.choice([20.0, 40, 60], 60)[person]
    assert train(features, ages).report.accuracy["local"].exact.value > 0.9
    # Chance is about 0.4, and picking the best candidate on only 60 people adds to that.
    assert train(features, ages, person=person).report.accuracy["local"].exact.value < 0.65


@pytest.mark.parametrize("age", [np.nan, 35.0])
def test_without_two_groups_there_is_a_reason_and_no_model(age):
    result = train(np.eye(20), np.full(20, age))
    assert result.model is result.prediction is None
    assert "needs two groups" in result.report.notes[0]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(25, 50), st.integers(1, 5), st.sampled_from([0, 1, 1e4]))
def test_small_degenerate_studies_give_proper_probabilities(seed, n, width, scale):
    rng = np.random.default_rng(seed)
    features = scale * rng.integers(2, size=(n, width))
    ages = np.resize([20.0, 40, 20, 40, 70], n)
    result = train(features, ages, person=rng.integers(-1, n, size=n))
    assert result.prediction.probabilities.sum(axis=1) == pytest.approx(1)
    json.dumps(result.report.to_json(), allow_nan=False)

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agelens.errors import InvalidInput, NotEnoughData
from agelens.learning.fitting import fit_study
from agelens.learning.inputs import Labels, ModelOptions
from agelens.learning.metrics import mae, wmse
from agelens.learning.model import MAX_PRIORS, AgeModel
from agelens.learning.results import Report
from agelens.learning.training import train
from tests.support.vectors import SCALE, faces

POOL, NEW = faces(600), faces(2000, seed=1)
LABELS = POOL.rate([3] * 50 + [1] * 400, panel=np.arange(600) < 50)


@pytest.fixture(scope="module")
def result():
    return train(POOL.features, LABELS, SCALE)


def _model(features, *arguments):
    return fit_study(features, *arguments).model(features)


def _error(model, rows=slice(None)):
    return mae(NEW.ages[rows], model.predict(NEW.features[rows]).age)


def test_every_face_is_predicted_and_only_rated_ones_are_assisted(result):
    predicted = result.predictions
    assert np.all((predicted.low < predicted.age) & (predicted.age < predicted.high))
    assert len(predicted.age) == 600
    for column in (result.out_of_fold, result.assisted):
        assert np.array_equal(np.isfinite(column), LABELS.count > 0)


def test_the_assisted_estimate_beats_both_of_its_parts(result):
    assisted, *parts = (
        mae(POOL.ages[:450], ages[:450])
        for ages in (result.assisted, result.out_of_fold, LABELS.mean)
    )
    assert assisted < 0.9 * min(parts)


def test_the_reported_error_has_rater_noise_removed(result):
    reported, predicted = result.report.overall, result.model.predict(NEW.features).age
    assert reported.mae_low < _error(result.model) < reported.mae_high < reported.raw_mae
    assert reported.wmse_low < wmse(NEW.ages, predicted, SCALE.sd_at(NEW.ages)) < reported.wmse_high
    assert sum(score.n_faces for score in result.report.brackets) == pytest.approx(450, abs=2)
    assert result.report.panel.n_faces == 50


def test_intervals_cover_nine_new_faces_in_ten():
    model = _model(POOL.features, POOL.rate([5] * 500), SCALE, ModelOptions())
    predicted = model.predict(NEW.features)
    assert 0.86 < np.mean((predicted.low <= NEW.ages) & (predicted.high >= NEW.ages)) < 0.94


def test_the_learning_curve_falls_and_ends_at_the_model(result):
    first, *_, last = curve = result.report.learning_curve
    assert [point.n_ratings for point in curve] == sorted({point.n_ratings for point in curve})
    assert (last.n_ratings, last.score) == (550, result.report.overall)
    assert first.score.mae > last.score.mae


def test_photos_unlike_the_study_are_marked(result):
    assert result.model.predict(NEW.features).unlike.mean() < 0.04
    strange = np.random.default_rng(0).normal(0, 4, (100, 24))
    assert result.model.predict(strange).unlike.all()


def test_a_persons_other_photo_does_not_leak_into_validation():
    rng = np.random.default_rng(0)
    features = np.repeat(rng.normal(size=(50, 24)), 2, axis=0).astype(np.float32)
    ages = np.repeat(rng.uniform(20, 60, 50), 2)
    labels = Labels(ages, np.full(100, 30), person=np.arange(100) // 2)
    assert train(features, labels, SCALE).report.overall.mae > 8


def test_a_focus_trades_accuracy_elsewhere_for_accuracy_near_its_age():
    labels = POOL.rate([10] * 400)
    plain, focused = (
        _model(POOL.features, labels, SCALE, ModelOptions(focus_age=age)) for age in (None, 40)
    )
    near = np.abs(NEW.ages - 40) < 4
    assert _error(focused, near) < 0.9 * _error(plain, near)
    assert _error(focused, ~near) > _error(plain, ~near)


def test_experts_help_where_the_young_and_the_old_age_in_different_ways():
    rng = np.random.default_rng(0)
    ages = rng.uniform(3, 75, 900)
    cues = np.tanh((SCALE.warp(ages)[:, None] - [3, 9, 15]) / 2) + rng.normal(0, 0.1, (900, 3))
    features = np.column_stack([cues, rng.normal(size=(900, 20))]) @ rng.normal(size=(23, 40))
    features, labels = features.astype(np.float32), Labels(ages[:300], np.full(300, 20))
    alone, combined = (
        _model(features[:300], labels, SCALE, ModelOptions(combine=combine)).predict(features[300:])
        for combine in (False, True)
    )
    assert mae(ages[300:], combined.age) < 0.95 * mae(ages[300:], alone.age)


def test_a_stray_rating_is_put_down_to_its_rater(result):
    child = 50 + int(np.argmin(POOL.ages[50:450]))
    mean = np.where(np.arange(600) == child, 65, LABELS.mean)
    stray, agreed = (
        train(
            POOL.features, Labels(mean, np.where(np.arange(600) == child, n, LABELS.count)), SCALE
        )
        for n in (1, 30)
    )
    assert stray.assisted[child] < 15
    assert agreed.assisted[child] > 40
    before = result.predictions.age[child]
    assert stray.predictions.age[child] - before < 0.2 * (agreed.predictions.age[child] - before)


def test_the_report_of_a_focus_holds_the_trade_off():
    report = train(POOL.features, POOL.rate([5] * 200), SCALE, ModelOptions(focus_age=18)).report
    assert [s.label for s in report.unfocused] == [s.label for s in report.brackets]
    assert report.unfocused != report.brackets


def test_another_studys_model_helps_a_small_study(result):
    small = faces(100, seed=2)
    alone, started = (
        _model(small.features, small.rate([1] * 12), SCALE, ModelOptions(), prior)
        for prior in (None, result.model)
    )
    assert _error(started) < 0.8 * _error(alone)


def test_a_chain_of_starting_models_has_a_limit():
    labels, model = POOL.rate([3] * 20), None
    for _ in range(MAX_PRIORS + 1):
        model = _model(POOL.features, labels, SCALE, ModelOptions(), model)
    assert AgeModel.from_parts(*model.to_parts()).n_priors == MAX_PRIORS
    with pytest.raises(InvalidInput, match="limit"):
        _model(POOL.features, labels, SCALE, ModelOptions(), model)


@pytest.mark.parametrize("options", [ModelOptions(preset="paper"), ModelOptions()])
def test_a_model_and_its_report_survive_storage(options, result):
    pool = faces(150)
    trained = train(pool.features, pool.rate([9] * 80), SCALE, options, prior=result.model)
    arrays, values = trained.model.to_parts()
    loaded = AgeModel.from_parts(arrays, json.loads(json.dumps(values)))
    assert np.array_equal(loaded.predict(pool.features).high, trained.predictions.high)
    assert _error(loaded) < 5
    stored = json.dumps(trained.report.to_json(), allow_nan=False)
    assert Report.from_json(json.loads(stored)) == trained.report


def test_a_damaged_model_is_refused(result):
    arrays, values = result.model.to_parts()
    for name, array in arrays.items():
        for damaged in (array[None], np.full((*array.shape[:-1], 3), np.nan)):
            with pytest.raises(InvalidInput, match="damaged"):
                AgeModel.from_parts(arrays | {name: damaged}, values)
    for name in values:
        with pytest.raises(InvalidInput, match="damaged"):
            AgeModel.from_parts(arrays, {key: values[key] for key in values if key != name})


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (POOL.rate([]), "at least 10 rated faces, and this study has 0"),
        (POOL.rate([50] * 9), "at least 10 rated faces, and this study has 9"),
        (POOL.rate([1] * 40, person=np.arange(600) % 4), "the 40 rated faces show 4"),
        (replace(LABELS, mean=np.full(600, 30.0)), "All ratings are equal"),
    ],
)
def test_what_is_missing_is_said_plainly(labels, message):
    with pytest.raises(NotEnoughData, match=message):
        train(POOL.features, labels, SCALE)


@settings(max_examples=15)
@given(
    ages=st.lists(st.integers(0, 110), min_size=10, max_size=25).filter(lambda a: len(set(a)) > 1),
    distinct=st.sampled_from([1, 2, 25]),
    options=st.sampled_from(
        [ModelOptions(), ModelOptions(preset="paper"), ModelOptions(focus_age=110)]
    ),
)
def test_any_ratings_of_any_photos_give_finite_results(ages, distinct, options):
    features = POOL.features[np.arange(len(ages)) % distinct]
    result = train(features, Labels(np.array(ages, float), np.ones(len(ages), int)), SCALE, options)
    json.dumps(result.report.to_json(), allow_nan=False)
    predicted = result.predictions
    assert np.all(
        (predicted.low >= 0) & (predicted.low <= predicted.high) & (predicted.high <= 110)
    )

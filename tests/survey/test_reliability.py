import krippendorff
import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as smf

from agelens.errors import NotEnoughData
from agelens.survey import components
from agelens.survey.components import variance_components
from agelens.survey.reliability import (
    intraclass_correlations,
    krippendorff_alpha,
    panels,
    rater_sd,
    raters_for_margin,
    retest,
)


def table(seed, n_faces, n_raters, filled=1.0, bias_sd=3):
    rng = np.random.default_rng(seed)
    face, rater = np.nonzero(rng.random((n_faces, n_raters)) < filled)
    looks, bias = rng.normal(40, 8, n_faces), rng.normal(0, bias_sd, n_raters)
    return face, rng.normal(looks[face] + bias[rater], 5), rater


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # inside pingouin
@pytest.mark.parametrize(
    ("seed", "shape", "bias_sd"), [(0, (30, 5), 3), (1, (6, 12), 3), (3, (25, 3), 0)]
)
def test_icc_and_its_limits_equal_pingouins_on_complete_tables(seed, shape, bias_sd, monkeypatch):
    monkeypatch.delitem(pingouin.options, "round.column.CI95")
    face, age, rater = table(seed, *shape, bias_sd=bias_sd)
    frame = pd.DataFrame({"face": face, "age": age, "rater": rater})
    theirs = pingouin.intraclass_corr(frame, "face", "rater", "age").set_index("Type")

    ours = intraclass_correlations(variance_components(face, age, rater))
    ours += intraclass_correlations(variance_components(face, age, np.full(len(face), -1)))

    assert {icc.name for icc in ours} == set(theirs.index)
    for icc in ours:
        expected = [theirs.ICC[icc.name], *theirs.CI95[icc.name]]
        assert [icc.value, icc.low, icc.high] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", [(40, 12), (12, 30)])
def test_components_equal_statsmodels_on_sparse_tables(shape):
    face, age, rater = table(4, *shape, filled=0.35)
    frame = pd.DataFrame({"face": face, "age": age, "rater": rater, "all": 1})
    crossed = {"face": "0 + C(face)", "rater": "0 + C(rater)"}
    theirs = smf.mixedlm("age ~ 1", frame, groups="all", vc_formula=crossed).fit(gtol=1e-8)

    ours = variance_components(face, age, rater)

    assert ours.method == "REML"
    expected = [*theirs.vcomp, theirs.scale]
    assert [ours.face, ours.rater, ours.residual] == pytest.approx(expected, rel=1e-3)


def test_the_method_for_large_tables_agrees_with_reml(monkeypatch):
    ratings = table(5, 1000, 100, filled=0.06)
    exact = variance_components(*ratings)
    monkeypatch.setattr(components, "REML_RATINGS", 0)
    fast = variance_components(*ratings)
    assert fast.method == "Henderson III"
    expected = [exact.face, exact.rater, exact.residual]
    assert [fast.face, fast.rater, fast.residual] == pytest.approx(expected, rel=0.05)


def test_the_icc_interval_covers_on_sparse_tables(monkeypatch):
    monkeypatch.setattr(components, "REML_RATINGS", 0)
    tables = (table(seed, 60, 15, filled=0.2) for seed in range(150))
    found = [intraclass_correlations(variance_components(*each))[0] for each in tables]
    assert 0.9 <= np.mean([icc.low < 64 / (64 + 9 + 25) < icc.high for icc in found]) <= 0.99


def test_alpha_equals_the_krippendorff_librarys():
    face, age, rater = table(6, 40, 8, filled=0.3)
    grid = np.full((8, 40), np.nan)
    grid[rater, face] = age.round()
    expected = krippendorff.alpha(grid, level_of_measurement="interval")
    assert krippendorff_alpha(face, age.round()) == pytest.approx(expected)


def test_the_raters_needed_give_the_margin_promised():
    parts = variance_components(*table(7, 200, 100))
    assert rater_sd(parts) == pytest.approx(34**0.5, rel=0.05)
    assert raters_for_margin(5, 1) == 97
    by_size = {panel.raters: panel for panel in panels(parts)}
    assert by_size[100].margin == pytest.approx(1.96 * rater_sd(parts) / 10, rel=1e-4)
    assert by_size[1].icc == pytest.approx(intraclass_correlations(parts)[0].value)


def test_retest_measures_a_raters_own_noise():
    rng = np.random.default_rng(8)
    seen = rng.normal(40, 12, 1000)
    found = retest(np.arange(1000), np.arange(1000) % 50, rng.normal(seen, 4), rng.normal(seen, 4))
    assert found.within_sd == pytest.approx(4, rel=0.05)
    assert found.icc.low < 144 / 160 < found.icc.high
    assert found.shift.low < 0 < found.shift.high


def test_raters_who_gave_one_rating_each_fall_back_to_one_way():
    face, age, _ = table(9, 10, 3)
    assert variance_components(face, age, np.arange(30)).rater is None


def test_thin_data_says_what_is_missing():
    with pytest.raises(NotEnoughData, match="two or more ratings"):
        variance_components(np.arange(50), np.arange(50.0), np.arange(50) % 3)
    with pytest.raises(NotEnoughData, match="all the same"):
        variance_components(np.arange(30) // 3, np.full(30, 25.0), np.arange(30) % 3)

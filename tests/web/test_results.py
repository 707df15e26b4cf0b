import re

import numpy as np
import pytest

from agelens.services import plotted_faces, quality
from agelens.services.analysis import stored
from agelens.services.analysis.update import refresh
from agelens.survey.curve import paper_sd
from tests.support.markup import chart_rows, soup, words
from tests.support.rated_study import add_study
from tests.support.rich_study import EFFECT, add_rich_study
from tests.support.site import signed_in

TABS = ("", "/variance", "/variance?against=real", "/reliability", "/age-gap", "/paired", "/biases")
PAGES = (*(f"/results{tab}" for tab in TABS), "/faces", "/map", "/report")


@pytest.fixture
def rich(db):
    study = add_rich_study(db)
    refresh(db, study.id)
    return study


def value(db, study, name):
    with db.read() as session:
        return stored.get(session, study.id, name).value


@pytest.mark.both_databases
def test_the_pages_show_the_stored_statistics(db, app, rich):
    researcher = signed_in(app, "researcher", studies=[rich.id])
    pages = {tab: soup(researcher.get(f"/studies/{rich.id}/results{tab}")) for tab in TABS}
    for page in pages.values():
        assert not page.select(".missing, .empty")
        for card in page.select(".chart"):
            assert re.search(r"rests on [\d,]+ ratings.*The ratings are simulated", words(card))

    curve = value(db, rich, "curve")
    for row in chart_rows(pages[""], "variance"):
        expected = [curve[name][row["age"]] for name in ("sd", "low", "high")]
        assert [row["sd"], row["low"], row["high"]] == pytest.approx(expected, abs=0.0051)
        assert row["paper_sd"] == pytest.approx(paper_sd(row["age"]), abs=0.0051)
    assert sum(row["faces"] for row in chart_rows(pages[""], "ages")) == 40
    points = [row.get("face_id") for row in chart_rows(pages["/variance"], "variance")]
    assert list(filter(None, points)) == rich.face_ids

    assert f"{value(db, rich, 'reliability')['icc'][0]['value']:.3f}" in words(
        pages["/reliability"]
    )
    gaps = chart_rows(pages["/age-gap"], "age-gap")
    assert [g["gap"] for g in gaps] == pytest.approx(
        [g["perceived_age"] - g["real_age"] for g in gaps], abs=0.011
    )
    assert np.mean([g["adjusted_gap"] for g in gaps]) == pytest.approx(0, abs=0.01)
    changes = [row["difference"] for row in chart_rows(pages["/paired"], "paired")]
    assert np.mean(changes) == pytest.approx(EFFECT, abs=1.5)
    verdict = f"look {-np.mean(changes):.1f} years younger in “after” than in “before”"
    assert verdict in words(pages["/paired"])


@pytest.mark.parametrize(
    ("face", "age", "expected"),
    [
        ([], [], "No ratings yet"),
        ([0, 1], [30, 50], "two or more ratings, and none has yet"),
        ([0, 0, 1], [0, 0, 110], "still leans on the paper's curve"),
        ([0, 0, 0, 1, 1, 1], [7] * 6, "It rests on 6 ratings of 2 faces"),
    ],
)
def test_thin_data_says_what_is_missing_and_never_shows_nan(db, admin, face, age, expected):
    study = add_study(db, face, age, n_faces=3)
    refresh(db, study.id)
    for path in (*PAGES, f"/faces/{study.face_ids[0]}", f"/faces/{study.face_ids[2]}"):
        response = admin.get(f"/studies/{study.id}{path}")
        assert not re.search(r"\b(nan|None|inf)\b|NaN", str(soup(response).main)), path
    assert expected in words(soup(admin.get(f"/studies/{study.id}/results")))
    if face:
        assert "real_age column" in admin.get(f"/studies/{study.id}/results/age-gap").text


def test_pages_own_up_to_stale_statistics_and_to_exclusions(db, admin, rich):
    def freshness(page):
        return soup(admin.get(page.select_one("#freshness")["hx-get"]))

    before = soup(admin.get(f"/studies/{rich.id}/results"))
    assert "Up to date" in words(freshness(before))
    assert "leave out" not in words(before)
    with db.write() as session:
        quality.set_rater_excluded(session, rich.id, rich.rater_ids[0], True, actor="test")
    assert "the study has changed since" in words(freshness(before))
    refresh(db, rich.id)
    assert freshness(before).select("[data-newer]")
    for path in ("results/paired", "faces"):
        after = soup(admin.get(f"/studies/{rich.id}/{path}"))
        assert "1 rater (excluded by an admin) and 20 ratings" in words(after)
        assert not freshness(after).select("[data-newer]")


@pytest.mark.both_databases
def test_a_large_study_is_drawn_from_a_sample_but_downloads_whole(admin, rich, monkeypatch):
    monkeypatch.setattr(plotted_faces, "MOST_POINTS", 10)
    page = soup(admin.get(f"/studies/{rich.id}/results/age-gap"))
    drawn = len(chart_rows(page, "age-gap"))
    assert 8 <= drawn <= 12
    assert f"a sample of {drawn} faces" in words(page)
    assert len(admin.get(f"/studies/{rich.id}/charts/age-gap.csv").text.splitlines()) == 41


def test_a_researcher_of_another_study_sees_nothing(db, app):
    study = add_study(db, [0, 0], [20, 30])
    outsider = signed_in(app, "researcher")
    for path in (*PAGES, "/map/points", "/charts/ages.csv", f"/faces/{study.face_ids[0]}"):
        assert outsider.get(f"/studies/{study.id}{path}").status_code == 404

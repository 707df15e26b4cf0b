import re
from base64 import b64decode

import pytest

from agelens.services import audit, provenance, quality, studies
from agelens.services.training import train
from tests.support.markup import soup, words
from tests.support.processes import run
from tests.support.rated_study import add_study
from tests.support.rich_study import add_rich_study
from tests.support.site import signed_in

PRIVATE = re.compile(r"person-\d|participant-\d|\d\.jpg|image/jpeg")


def test_a_report_is_self_contained_and_private_unless_asked(db, app, admin):
    study = add_rich_study(db)
    with db.write() as session:
        settings = {"ratings_per_face": 8, "exposure_ms": 500, "age_group_bounds": (110,)}
        studies.change_settings(session, study.id, settings, actor="test")
        quality.set_rater_excluded(session, study.id, study.rater_ids[0], True, actor="test")
    train(db, study.id)
    path = f"/studies/{study.id}/report"
    researcher = signed_in(app, "researcher", studies=[study.id])
    response = researcher.post(path)
    assert "attachment" in response.headers["content-disposition"]
    report = soup(response)

    for fact in (
        "300 age ratings in all, from 15 raters",
        "rated by 8 raters",
        "for 500 ms",
        "1 rater (excluded by an admin)",
        "years younger in “after”",
        "Predicted against perceived age",
        "simulated",
    ):
        assert fact in words(report.main)
    assert not re.search(r"[a-z]\.[A-Z]", words(report.main))  # no sentences run together
    assert not report.select("script, link, a[href]")
    pictures = [b64decode(image["src"].split(";base64,")[1]).decode() for image in report("img")]
    assert len(pictures) > 12
    assert not PRIVATE.search(response.text + "".join(pictures))

    assert researcher.post(path, data={"identified": True}).status_code == 403
    asked = admin.post(path, data={"faces": True, "identified": True})
    assert {"person-1", "participant-0", "1.jpg", "image/jpeg"} <= set(PRIVATE.findall(asked.text))
    with db.read() as session:
        logged = [each for each in audit.entries(session) if each.action == "exported"]
    assert [(each.actor, each.detail["faces"]) for each in logged] == [
        ("admin", True),
        ("researcher", False),
    ]


@pytest.mark.both_databases
def test_the_methods_count_only_what_the_statistics_use(db):
    faces = {"excluded": [False, False, True], "part": [1, 0, 1]}
    excluded = {"excluded": [None, "admin", None, None]}
    study = add_study(db, [0, 0, 1, 2], [30, 34, 50, 9], faces=faces, trials=excluded)
    with db.read() as session:
        found = provenance.load(session, study.id)
    assert (found.n_collected, found.n_imported) == (2, 0)
    assert (found.n_cropped, found.n_excluded_faces) == (1, 1)


def test_the_command_reports_on_thin_data_without_a_server(db, config, tmp_path):
    add_study(db, [0, 0, 1], [30, 34, 50], name="<thin>")
    run(config, "report", "<thin>", "-o", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "<h1>&lt;thin&gt;</h1>" in html
    assert "The age gap needs" in html
    assert not re.search(r"\b(nan|None)\b", re.sub(r'src="[^"]*"', "", html))


def test_a_study_without_ratings_has_no_report(db, admin):
    response = admin.post(f"/studies/{add_study(db, [], []).id}/report")
    assert response.status_code == 409
    assert "A report needs ratings" in response.text

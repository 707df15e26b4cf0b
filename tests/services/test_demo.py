from io import BytesIO
from zipfile import ZipFile

import pytest
from sqlalchemy import func, select

from agelens.db.tables import COUNTED, Face, Rater, Trial
from agelens.errors import Unavailable
from agelens.jobs.inline import finish
from agelens.services import jobs, studies
from agelens.services.analysis import stored
from agelens.services.demo import build, omi, sketches
from agelens.vision.sketches import draw
from tests.support.file_server import serving
from tests.support.processes import run
from tests.support.shared import shared_path

TABLE = """rating,attribute,rating_type,stimulus
50,age,normal,1
49,age,repeat,1
88,trustworthy,normal,1
30,age,normal,2
30,age,normal,2
"""


def zipped(files):
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def build_omi(db, **options):
    with db.write() as session:
        study = build.open_study(session, "omi", actor="test")
    build.build_demo(db, study.id, demo="omi", **options)
    with db.read() as session:
        ratings = select(Face.name, Trial.age).join(Trial, Trial.face_id == Face.id).where(COUNTED)
        return study, sorted(tuple(row) for row in session.execute(ratings))


def test_the_button_fills_every_research_page(admin, db, monkeypatch):
    for setting, value in {
        "PERSONS": 90,
        "UNRATED": 10,
        "RATERS": 14,
        "FACES_PER_RATER": 50,
    }.items():
        monkeypatch.setattr(sketches, setting, value)
    started = admin.post("/demo", data={"kind": "sketches"}, follow_redirects=False)
    with db.read() as session:
        study = studies.named(session, "sketches")
    assert (started.headers["location"], study.simulated) == (f"/studies/{study.id}", True)
    finish(db, study.id)
    with db.read() as session:
        for name in (
            "curve",
            "reliability",
            "retest",
            "age_gap",
            "paired",
            "own_age",
            "previous_face",
        ):
            assert stored.get(session, study.id, name).missing is None
        (pairs,) = stored.get(session, study.id, "paired").value["comparisons"]
        assert (pairs["first"], pairs["second"]) == ("before", "after")
        assert pairs["difference"]["low"] < -3 < pairs["difference"]["high"]
        assert set(session.scalars(select(Rater.source))) == {"simulated"}
        assert session.scalar(select(func.count(Rater.excluded))) == 2
        assert [jobs.latest(session, study.id, kind).state for kind in ("train", "map")] == [
            "done"
        ] * 2


def test_a_demo_never_takes_over_a_study_of_the_same_name(db):
    with db.write() as session:
        studies.create(session, name="sketches")
        names = [build.open_study(session, "sketches", actor="test").name for _ in range(2)]
    assert names == ["sketches-2", "sketches-2"]


@pytest.mark.both_databases
def test_omi_is_downloaded_and_a_retry_adds_nothing(db, monkeypatch):
    root = f"omi-{omi.COMMIT}"
    files = {f"{root}/images/{number}.jpg": draw(60 - 15 * number, number) for number in (1, 2)}
    files[f"{root}/attribute_ratings.zip"] = zipped({"attribute_ratings.csv": TABLE})
    with serving({"/omi.zip": zipped(files)}) as (address, _):
        monkeypatch.setattr(omi, "ARCHIVE_URL", f"{address}/omi.zip")
        build_omi(db)
        study, ratings = build_omi(db)
    assert ratings == [("1.jpg", 50), ("2.jpg", 30), ("2.jpg", 30)]
    assert "CC BY-NC-SA 4.0" in study.credit
    assert not study.simulated


@pytest.mark.parametrize(
    "answer",
    [404, b"<html>Sign in</html>", zipped({"README.md": ""})],
    ids=["absent", "a page", "another zip"],
)
def test_a_failed_download_gives_the_remedy(db, monkeypatch, answer):
    with serving({"/omi.zip": answer}) as (address, _):
        monkeypatch.setattr(omi, "ARCHIVE_URL", f"{address}/omi.zip")
        with pytest.raises(Unavailable, match="agelens demo omi --from FOLDER"):
            build_omi(db)


def test_the_makers_table_gives_the_published_ratings(db, tmp_path):
    (tmp_path / "images").mkdir()
    for name in (omi.RATINGS, "images/7.jpg"):
        (tmp_path / name).write_bytes(shared_path(f"data/omi/{name}").read_bytes())
    rows = (line.split(",") for line in shared_path("data/omi/ratings.csv").read_text().split())
    expected = sorted((image, float(age)) for image, age in rows if image == "7.jpg")
    assert build_omi(db, folder=tmp_path)[1] == expected


def test_the_command_refuses_a_wrong_folder_before_it_makes_a_study(config, tmp_path):
    refused = run(config, "demo", "omi", "--from", tmp_path, check=False)
    assert refused.returncode == 1
    assert "it needs images/ and attribute_ratings.zip" in refused.stderr
    assert not config.data_dir.exists()

from sqlalchemy import func, select

from agelens.db.tables import COUNTED, Face, FeatureVector, Trial
from agelens.services import studies
from tests.support.files import picture, zipped
from tests.support.processes import run


def test_photos_ratings_and_metadata_by_command(db, config, tmp_path):
    with db.write() as session:
        studies.create(session, name="skin", design="survey", features="lbp")
    photos, table = tmp_path / "photos.zip", tmp_path / "table.csv"
    photos.write_bytes(zipped({"a.png": picture(1), "b.png": picture(2), "notes.txt": b"x"}))
    done = run(config, "import", "faces", "skin", photos, "--faces", "as-is")
    assert "notes.txt: The file is not a JPEG" in done.stdout
    assert "Importing photo" in done.stderr

    table.write_text("image,Alter\na,30\nghost,40\n")
    ratings = ("import", "ratings", "skin", table, "--column", "age=alter")
    assert "ghost: row 3" in run(config, *ratings).stdout
    table.write_text("image,Alter\na,31\n")
    undecided = run(config, *ratings, check=False)
    assert undecided.returncode == 1
    assert "Add --replace or --append" in undecided.stderr
    run(config, *ratings, "--replace")
    run(config, "import", "metadata", "skin", table, "--column", "real_age=2")

    with db.read() as session:
        assert session.scalar(select(func.count()).select_from(FeatureVector)) == 2
        assert session.scalars(select(Trial.age).where(COUNTED)).all() == [31]
        assert session.scalars(select(Face.real_age).order_by(Face.name)).all() == [31, None]


def test_results_are_in_utf8_whatever_the_locale(db, config, monkeypatch):
    with db.write() as session:
        studies.create(session, name="肌", features="lbp")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "肌" in run(config, "study", "list").stdout

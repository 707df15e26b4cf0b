import csv
import io
import json
import tempfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select, update

from agelens.db.tables import AuditEntry, Face, ModelRun, Prediction, Rater, Study
from agelens.services import quality, studies
from agelens.services.analysis import stored
from agelens.services.exports import export, formats, writers
from agelens.services.exports.table import Column, Table
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import import_ratings
from agelens.services.intake.sources import from_bytes
from agelens.services.spreadsheets import unescape_formula
from agelens.web.downloads import streamed
from tests.support.files import picture
from tests.support.processes import run
from tests.support.rated_study import add_study
from tests.support.site import signed_in

NAMES = ["=1+1.jpg", "'=é.jpg", '한글, "x".jpg', "-5.jpg", *(f"{n}.jpg" for n in range(16))]
READERS = {
    "csv": lambda file: pd.read_csv(file, parse_dates=["rated_at"]),
    "xlsx": pd.read_excel,
    "parquet": pd.read_parquet,
    "jsonl": lambda file: pd.read_json(file, lines=True),
}


def exported(db, study_id, table, file_format="csv", identified=False):
    with db.read() as session:
        wanted = export.Export(studies.get(session, study_id), table, file_format, identified)
    export.prepare(db, wanted, actor="test")
    export.write(db, wanted, file := io.BytesIO())
    return file.getvalue()


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


@pytest.fixture
def study(db):
    """20 faces by 7 raters, with every way in which a rating can fail to count."""
    random = np.random.default_rng(0)
    face, rater = np.repeat(range(20), 7), np.tile(range(7), 20)
    age = np.round(15 + 3 * face + rater + random.normal(0, 2, 140), 1)
    made = add_study(
        db, [*face, 0, 1, 2, 3], [*age, 17, 90, 90, 90], [*rater, 0, 1, 2, -1],
        faces={
            "name": NAMES, "real_age": 14 + 3 * np.arange(20), "excluded": np.arange(20) == 19,
            "extra": [{"site": "=cmd()", "sd": "mine"}, *[{}] * 19],
        },
        raters={
            "participant_id": [f"PID-{n}" for n in range(7)],
            "answers": [{"Job?": "@home"}, *[{}] * 6],
        },
        trials={
            "kind": ["main"] * 140 + ["repeat", "practice", "check", "main"],
            "excluded": [None] * 143 + ["late"],
            "previous": [*(face - 1), 5, -1, -1, -1],
            "rated_at": [datetime(2027, 1, 2, 3, 4, 5, 1000 * n) for n in range(144)],
        },
    )  # fmt: skip
    with db.write() as session:
        quality.set_rater_excluded(session, made.id, made.rater_ids[6], True, actor="test")
    return made


@pytest.mark.both_databases
def test_the_faces_table_agrees_with_the_ratings_table(db, study):
    faces = pd.read_parquet(io.BytesIO(exported(db, study.id, "faces", "parquet")))
    ratings = pd.read_parquet(io.BytesIO(exported(db, study.id, "ratings", "parquet")))
    counted = ratings[~ratings.excluded & ~ratings.repeat].groupby("image").age
    rated = faces.set_index("image").loc[counted.size().index]

    assert list(faces.image) == NAMES
    assert list(rated.n_ratings) == [6] * 19
    np.testing.assert_allclose(rated.perceived_age, counted.mean())
    np.testing.assert_allclose(rated.sd, counted.std())
    np.testing.assert_allclose(rated.age_gap, rated.perceived_age - rated.real_age)
    assert abs(rated.age_gap_adjusted.mean()) < 0.1 < rated.age_gap.mean()
    assert list(faces.n_excluded[[0, 3, 19]]) == [1, 2, 7]
    reasons = ratings.excluded_because.value_counts().to_dict()
    assert reasons == {"rater": 20, "face": 6, "practice": 1, "check": 1, "late": 1}
    assert (faces.sd_[0], faces.site[0]) == ("mine", "=cmd()")


@pytest.mark.both_databases
def test_faces_carry_the_active_models_estimates(db, study):
    counts = {"revision": 0, "n_faces": 20, "n_rated": 19, "n_ratings": 114}
    with db.write() as session:
        for age, active in [(30, True), (60, False)]:
            run = ModelRun(study_id=study.id, preset="default", extractor="x", **counts)
            run.state, run.active, run.group_report = "ready", active, {"bounds": [18]}
            session.add(run)
            session.flush()
            estimate = Prediction(
                run_id=run.id, face_id=study.face_ids[0], age=age, low=25, high=36
            )
            estimate.age_group, estimate.group_probabilities = "18+", [0.25, 0.75]
            session.add(estimate)
    first, second, *_ = rows_of(exported(db, study.id, "faces"))

    wanted = ["predicted_age", "predicted_high", "age_group", "p_0_17", "p_18_up", "face_found"]
    assert [first[name] for name in wanted] == ["30", "36", "18+", "0.25", "0.75", "true"]
    assert [second[name] for name in wanted] == ["", "", "", "", "", "true"]


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_exported_ratings_import_again_to_the_same_statistics(db, study, file_format):
    with db.write() as session:
        copy = studies.create(session, name="copy", design="survey", features="lbp")
    photos = from_bytes([(name, picture(n)) for n, name in enumerate(NAMES)])
    import_photos(db, copy.id, photos, faces="as-is")
    import_ratings(db, copy.id, exported(db, study.id, "ratings", file_format))

    def statistics(study_id):
        faces = pd.read_csv(io.BytesIO(exported(db, study_id, "faces")), index_col="image")
        curve = pd.read_csv(io.BytesIO(exported(db, study_id, "curve")))
        with db.read() as session:
            icc = stored.get(session, study_id, "reliability").value["icc"]
        wanted = faces.sort_index().loc[:, "n_ratings":"adjusted_age"]
        return np.r_[wanted.to_numpy().ravel(), curve.sd, [each["value"] for each in icc]]

    np.testing.assert_allclose(statistics(copy.id), statistics(study.id), rtol=1e-6)
    before, after = (
        pd.read_csv(io.BytesIO(exported(db, each, "ratings"))).sort_values("rated_at")
        for each in (study.id, copy.id)
    )
    kept = ["image", "age", "rated_at", "previous_image", "repeat", "excluded"]
    assert before[kept].to_csv(index=False) == after[kept].to_csv(index=False)


@pytest.mark.parametrize("file_format", READERS)
def test_pandas_reads_each_format_with_the_right_types(admin, study, file_format):
    response = admin.get(f"/studies/{study.id}/export/ratings.{file_format}")
    ratings = READERS[file_format](io.BytesIO(response.content))

    assert f"rated-ratings.{file_format}" in response.headers["content-disposition"]
    assert (len(ratings), ratings.repeat.dtype, ratings.age[141]) == (144, bool, 90)
    assert ratings.rated_at[1].tz_localize(None) == datetime(2027, 1, 2, 3, 4, 5, 1000)
    assert ratings.rater[0] == Rater(id=study.rater_ids[0]).pseudonym
    assert pd.isna(ratings.rater[143])


@pytest.mark.parametrize("file_format", READERS)
def test_an_empty_study_exports_in_every_format(db, file_format):
    empty = add_study(db, [], [])
    for table in ("faces", "ratings", "raters"):
        data = exported(db, empty.id, table, file_format)
        assert bool(data) == (file_format != "jsonl")


def test_text_stays_text_in_a_spreadsheet(db, study):
    book = openpyxl.load_workbook(io.BytesIO(exported(db, study.id, "faces", "xlsx")))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "b"}
    assert book["faces"]["A2"].value == "=1+1.jpg"
    assert "leave out 1 rater" in book["about"]["A1"].value
    first = rows_of(exported(db, study.id, "raters"))[0]
    assert first["answer_Job?"] == "'@home"
    assert float(first["bias"]) < 0  # a negative number is no formula


@given(
    st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("'=+-@\t\r\n,\""), min_size=1))
)
def test_any_text_survives_csv_and_none_starts_a_formula(texts):
    table = Table("t", [Column("text", str, "")], iter([[texts]]))
    writers.write(file := io.BytesIO(), "csv", table, [])
    cells = [row["text"] for row in rows_of(file.getvalue())]
    assert [unescape_formula(cell) for cell in cells] == texts
    assert not any(cell[0] in "=+-@\t\r" for cell in cells)


def test_participant_ids_go_only_to_an_admin_who_asks_and_the_log_says_so(app, admin, db, study):
    researcher = signed_in(app, "researcher", studies=[study.id])
    for table in ("ratings", "raters"):
        address = f"/studies/{study.id}/export/{table}.csv"
        assert "PID-" not in admin.get(address).text + researcher.get(address).text
        assert researcher.get(f"{address}?identified=true").status_code == 403
        assert "PID-0" in admin.get(f"{address}?identified=true").text
    with db.read() as session:
        entries = session.scalars(select(AuditEntry).filter_by(action="exported")).all()
    logged = sorted((each.actor, each.detail["identified"]) for each in entries)
    assert logged == [("admin", False)] * 2 + [("admin", True)] * 2 + [("researcher", False)] * 2


def test_the_dictionary_covers_every_column_and_says_what_is_simulated(admin, db, study):
    with db.write() as session:
        session.execute(update(Study).values(simulated=True))
    dictionary = rows_of(exported(db, study.id, "dictionary"))
    for table in ("faces", "ratings", "raters", "curve"):
        row = rows_of(exported(db, study.id, table))[0]
        assert list(row) == [each["column"] for each in dictionary if each["table"] == table]
        assert row["simulated"] == "true"
    assert all(each["meaning"] for each in dictionary)
    schema = pq.read_schema(io.BytesIO(exported(db, study.id, "curve", "parquet")))
    notes = [each["meaning"] for each in dictionary if each["table"] == "note"]
    assert json.loads(schema.metadata[b"notes"]) == notes
    assert "Simulated" in notes[0]
    assert notes[1] in admin.get(f"/studies/{study.id}/export").text


def test_too_many_rows_for_a_sheet_are_refused(admin, study, monkeypatch):
    monkeypatch.setattr(formats, "MAX_SHEET_ROWS", 143)
    response = admin.get(f"/studies/{study.id}/export/ratings.xlsx")
    assert (response.status_code, "CSV or Parquet" in response.text) == (413, True)


def test_a_failed_download_is_broken_off_and_not_ended():
    def write(file):
        file.write(b"the first rows")
        raise OSError("No space left on device")

    chunks = streamed(write)
    assert next(chunks) == b"the first rows"
    with pytest.raises(OSError, match="No space"):
        next(chunks)


@pytest.mark.parametrize("broken", ["reading", "writing"])
def test_a_broken_off_workbook_leaves_no_rows_on_disk(broken, tmp_path, monkeypatch):
    def batches():
        yield [["a participant's id"] * 1000]
        if broken == "reading":
            raise OSError("the database went away")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table = Table("raters", [Column("participant", str, "")], batches())
    file = io.BytesIO()
    if broken == "writing":
        file.close()  # as a download's is, once it is abandoned
    with pytest.raises((OSError, ValueError)):
        writers.write(file, "xlsx", table, [])
    assert list(tmp_path.iterdir()) == []


def test_the_command_prints_csv_or_saves_by_extension(db, study, tmp_path):
    with db.write() as session:
        session.execute(update(Face).where(Face.id == study.face_ids[4]).values(name="a\x01.jpg"))
    printed = run(db.config, "export", "rated", "faces")
    assert len(rows_of(printed.stdout.encode())) == 20
    assert "leave out 1 rater" in printed.stderr
    run(db.config, "export", "rated", "faces", "-o", tmp_path / "faces.XLSX")
    assert pd.read_excel(tmp_path / "faces.XLSX").image[4] == "a\ufffd.jpg"
    refused = run(db.config, "export", "rated", "faces", "-o", tmp_path / "faces.sav", check=False)
    assert (refused.returncode, ".parquet" in refused.stderr) == (1, True)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["data", "faces.XLSX"]


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("microseconds", "written"),
    [(0, ".000"), (500_000, ".500"), (120_000, ".120"), (123_999, ".123")],
)
def test_a_time_always_has_three_decimals(db, microseconds, written):
    at = [datetime(2027, 1, 2, 3, 4, 5, microseconds)]
    made = add_study(db, [0], [30], [0], trials={"rated_at": at}, raters={"created_at": at})
    for table, column in (("ratings", "rated_at"), ("raters", "joined_at")):
        (row,) = rows_of(exported(db, made.id, table))
        record = json.loads(exported(db, made.id, table, "jsonl"))
        assert row[column] == record[column] == f"2027-01-02T03:04:05{written}Z"


def test_plain_text_is_not_quoted_and_an_age_keeps_every_digit(db):
    made = add_study(db, [0, 0], [30, 100 / 3], [0, -1], faces={"name": ["a b.jpg"]})
    header, first, second = exported(db, made.id, "ratings").decode().split("\n")[:-1]
    assert header.startswith("image,rater,age,")
    assert first == "a b.jpg,r1,30,,,,,false,false,,1"
    assert second.startswith(f"a b.jpg,,{100 / 3},")

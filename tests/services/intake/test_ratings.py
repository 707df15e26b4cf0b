import csv
import statistics
from collections import defaultdict
from datetime import datetime

import pytest
from sqlalchemy import func, select, update

from agelens.db.tables import COUNTED, Face, QueueEntry, Rater, Trial
from agelens.errors import Conflict, InvalidInput
from agelens.services.intake.overlap import OverlapUndecided
from agelens.services.intake.ratings import import_ratings
from agelens.services.intake.removal import remove_import
from agelens.services.intake.tables.table import TableOptions
from agelens.services.progress import Cancelled
from tests.support.shared import shared_path

both_databases = pytest.mark.both_databases

FIRST = b"image,rater,age\na.jpg,007,30\na.jpg,Ben,32.5\nb.jpg,007,50\n"
FIRST_ROWS = [("a.jpg", "007", 30), ("a.jpg", "Ben", 32.5), ("b.jpg", "007", 50)]
CORRECTED = b"image,rater,age\na.jpg,007,31\n"


@pytest.fixture
def study(study_with):
    return study_with("a.jpg", "b.jpg")


def scalars(db, query):
    with db.read() as session:
        return session.scalars(query).all()


def slots_taken(db):
    return scalars(db, select(QueueEntry.taken).order_by(QueueEntry.face_id))


@both_databases
def test_equal_rows_are_separate_ratings(db, study, stored_ratings):
    report = import_ratings(db, study, [{"image": "a", "age": 30}] * 3)
    assert stored_ratings(study) == [("a.jpg", None, 30)] * 3
    assert report.summary == "Added 3 ratings of 1 face."
    assert slots_taken(db) == [3, 0]


@pytest.mark.parametrize("on_overlap", ["ask", "append", "replace"])
def test_a_table_saved_another_way_adds_nothing(db, study, stored_ratings, on_overlap):
    import_ratings(db, study, FIRST, source="first.csv")
    wide = "File;ben;7\r\nb;;50\r\na;32,5;30,0\r\n".encode("utf-16")
    options = TableOptions(form="rater-columns")
    report = import_ratings(db, study, wide, options=options, on_overlap=on_overlap)
    assert "imported before, from first.csv" in report.summary
    assert stored_ratings(study) == FIRST_ROWS


@pytest.mark.parametrize(
    "table",
    [
        CORRECTED,
        b"image,age\nb.jpg,44\n",
        b"image,rater,age\na.jpg,x,30\na.jpg,y,32.5\nb.jpg,x,50\n",
    ],
    ids=["same rater", "unknown rater", "renamed raters"],
)
def test_an_overlap_asks(db, study, stored_ratings, table):
    import_ratings(db, study, FIRST, source="first.csv")
    with pytest.raises(OverlapUndecided, match=r"first\.csv.*Replace removes.*3 ratings"):
        import_ratings(db, study, table)
    assert stored_ratings(study) == FIRST_ROWS


def test_other_raters_of_the_same_faces_are_no_overlap(db, study):
    import_ratings(db, study, FIRST)
    assert import_ratings(db, study, b"image,rater,age\na.jpg,Cy,30\n").counts["added"] == 1


@both_databases
def test_replace_removes_only_the_overlapping_import(db, study, stored_ratings):
    import_ratings(db, study, FIRST)
    import_ratings(db, study, b"image,rater,age\na.jpg,Cy,40\n")
    report = import_ratings(db, study, CORRECTED, on_overlap="replace")
    assert report.counts["replaced"] == 3
    assert stored_ratings(study) == [("a.jpg", "007", 31), ("a.jpg", "Cy", 40)]
    assert scalars(db, select(func.count(Trial.id))) == [2]
    assert sorted(scalars(db, select(Rater.participant_id))) == ["007", "Cy"]
    assert slots_taken(db) == [2, 0]


def test_append_keeps_both_and_an_import_can_be_removed(db, study, stored_ratings):
    import_ratings(db, study, FIRST)
    report = import_ratings(db, study, CORRECTED, on_overlap="append")
    assert len(stored_ratings(study)) == 4
    remove_import(db, study, report.import_id, actor="admin")
    assert stored_ratings(study) == FIRST_ROWS
    assert slots_taken(db) == [2, 1]


def test_one_bad_cell_imports_nothing(db, study, stored_ratings):
    with pytest.raises(InvalidInput, match='Row 5, column "age": "999" is not an age'):
        import_ratings(db, study, FIRST + b"b.jpg,Ben,999\n")
    assert stored_ratings(study) == scalars(db, select(Rater)) == []


@both_databases
def test_half_written_ratings_are_never_seen(db, study, stored_ratings):
    import_ratings(db, study, FIRST)

    def stop_once_rows_are_written(fraction, step):
        assert stored_ratings(study) == FIRST_ROWS
        if scalars(db, select(func.count(Trial.id))) != [3]:
            raise Cancelled

    table = [{"image": "a.jpg", "age": 20}] * 1000
    with pytest.raises(Cancelled):
        import_ratings(db, study, table, on_overlap="replace", progress=stop_once_rows_are_written)
    assert stored_ratings(study) == FIRST_ROWS
    assert scalars(db, select(func.count(Trial.id))) == [3]


@both_databases
def test_the_same_table_at_the_same_time_comes_in_once(db, study, stored_ratings):
    table = [{"image": "a.jpg", "rater": "Ann", "age": 20}] * 500

    def overtake(fraction, step):
        if step.startswith("Saving rating 401"):
            import_ratings(db, study, table)

    with pytest.raises(Conflict, match="changed during the import"):
        import_ratings(db, study, table, progress=overtake)
    assert len(stored_ratings(study)) == 500
    assert scalars(db, select(func.count(Trial.id))) == [500]


def test_unknown_images_are_reported(db, study):
    report = import_ratings(db, study, FIRST + b"z.jpg,Ben,20\nz.jpg,Cy,21\nTotal,,153.5\n")
    assert report.lists["unknown"] == [("z.jpg", "row 5 and 1 more"), ("Total", "row 7")]
    assert "Left out 3 rows" in report.summary


EXPORT = (
    b"image,rater,age,rated_at,response_ms,position,previous_image,repeat,excluded\n"
    b"a.jpg,r1,30,2027-01-02T15:30:00+05:30,1500,1,,false,false\n"
    b"b.jpg,r1,50,2027-01-02T10:00:02Z,900,2,a.jpg,false,true\n"
    b"a.jpg,r1,33,,,3,b.jpg,TRUE,false\n"
)


@both_databases
def test_the_columns_of_an_export_are_honoured(db, study):
    import_ratings(db, study, EXPORT)
    first, second, third = scalars(db, select(Trial).order_by(Trial.position))
    assert (first.rated_at, first.response_ms) == (datetime(2027, 1, 2, 10), 1500)
    assert (second.previous_face_id, second.excluded) == (first.face_id, "import")
    assert third.kind == "repeat"
    assert scalars(db, select(Trial.age).where(COUNTED)) == [30]


def test_a_study_refuses_its_own_export(db, study):
    with db.write() as session:
        face = session.scalar(select(Face.id).where(Face.name == "a.jpg"))
        time = datetime(2027, 1, 2, 10, 0, 0, 123)
        session.add(Trial(study_id=study, face_id=face, age=30, rated_at=time))
    with pytest.raises(Conflict, match="1 rating given in this very study"):
        import_ratings(db, study, EXPORT)


def test_an_excluded_rater_stays_excluded(db, study):
    import_ratings(db, study, FIRST)
    with db.write() as session:
        session.execute(update(Rater).values(excluded="admin"))
    import_ratings(db, study, b"image,rater,age\nb.jpg,Ben,60\n")
    assert scalars(db, select(Trial.excluded).where(Trial.age == 60)) == ["rater"]


def test_appa_real_votes_give_the_published_means(db, study_with, stored_ratings):
    with shared_path("data/appa-real/gt_avg_valid.csv").open() as file:
        published = {row["file_name"]: row for row in csv.DictReader(file)}
    study = study_with(*published)
    import_ratings(db, study, shared_path("data/appa-real/gt_valid.csv").read_bytes())
    ages = defaultdict(list)
    for name, rater, age in stored_ratings(study):
        assert rater is None
        ages[name].append(age)
    for name, row in published.items():
        assert len(ages[name]) == int(row["num_ratings"])
        assert statistics.fmean(ages[name]) == pytest.approx(float(row["apparent_age_avg"]))

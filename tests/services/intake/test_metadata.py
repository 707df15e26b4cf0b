import pytest
from sqlalchemy import select

from agelens.db.tables import Face
from agelens.errors import InvalidInput
from agelens.services.intake.metadata import import_metadata

TABLE = b"File,Age,Subject,Condition,Skin Type\na,34.5,001,before,II\nb,NA,001,After,\n"


@pytest.fixture
def study(study_with):
    return study_with("a.jpg", "b.jpg")


def facts(db):
    columns = select(Face.real_age, Face.person, Face.condition, Face.extra)
    with db.read() as session:
        return list(map(tuple, session.execute(columns.order_by(Face.name))))


@pytest.mark.both_databases
def test_facts_are_stored_and_a_second_import_changes_nothing(db, study):
    assert import_metadata(db, study, TABLE).counts["changed"] == 2
    assert facts(db) == [(34.5, "001", "before", {"skin_type": "II"}), (None, "001", "After", {})]
    assert import_metadata(db, study, TABLE).counts["changed"] == 0


def test_a_later_table_touches_only_its_own_cells(db, study):
    import_metadata(db, study, TABLE)
    report = import_metadata(db, study, b"image,condition,real_age,site\na.jpg,after.,,Kyoto\n")
    assert facts(db)[0] == (None, "001", "After", {"skin_type": "II", "site": "Kyoto"})
    assert report.lists["respelt"] == [("after.", "read as After")]


def test_contradicting_rows_import_nothing(db, study):
    with pytest.raises(InvalidInput, match=r'Row 4, column "Age": "35" contradicts "34.5".*row 2'):
        import_metadata(db, study, TABLE + b"a.jpg,35,,,\n")
    assert facts(db) == [(None, None, None, {})] * 2


def test_check_age_makes_a_check_face(db, study):
    import_metadata(db, study, [{"image": "b.jpg", "check_age": 8}])
    with db.read() as session:
        assert session.scalars(select(Face.check_age).order_by(Face.name)).all() == [None, 8]


def test_a_no_break_space_is_a_space(db, study):
    import_metadata(db, study, "image,site\na,New York\nb,New\xa0York\n".encode())
    assert [extra for *_, extra in facts(db)] == [{"site": "New York"}] * 2

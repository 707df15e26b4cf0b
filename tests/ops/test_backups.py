import sqlite3
import threading
from contextlib import closing

import pytest
from sqlalchemy import delete, select, text

from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.db.tables import Base, Study
from agelens.errors import Conflict, InvalidInput
from agelens.services import studies
from agelens.services.analysis.update import refresh
from agelens.services.backups.backup import back_up, opened
from agelens.services.backups.restore import restore
from tests.support import rating
from tests.support.processes import run
from tests.support.site import add_user


def everything(db):
    with db.read() as session:
        return {
            table.name: session.execute(select(table).order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
            if table.name != "audit_log"
        }


@pytest.fixture
def backup(db, tmp_path):
    """Of an installation whose newest study has been deleted."""
    add_user(db, "admin")
    study_id, code = rating.add_study(db, 5, picture=lambda n: bytes([n]) * 9000)
    rating.Person(db, code).rate_all(lambda trial: trial.id)
    refresh(db, study_id)
    with db.write() as session:
        gone = studies.create(session, name="gone")
        session.execute(delete(Study).filter_by(id=gone.id))
    back_up(db, tmp_path / "backup", actor="test")
    return tmp_path / "backup"


def test_an_installation_moves_to_postgres_and_back_unchanged(db, backup, postgres_url, tmp_path):
    postgres = Config(data_dir=tmp_path / "p", database_url=postgres_url)
    held = restore(postgres, backup, actor="test")
    assert held == "studies: 1, faces: 5, ratings: 5, accounts: 1"
    with pytest.raises(Conflict, match="--force"):
        restore(postgres, backup, actor="test")
    with closing(open_database(postgres)) as moved:
        assert everything(moved) == everything(db)
        back_up(moved, tmp_path / "second", actor="test")
        with pytest.raises(Conflict, match="Stop the server"):
            restore(postgres, backup, overwrite=True, actor="test")
        study_id, code = rating.add_study(moved, 2, name="new")
        assert (study_id, len(rating.Person(moved, code).rate_all())) == (3, 2)

    restore(sqlite := Config(data_dir=tmp_path / "s"), tmp_path / "second", actor="test")
    with closing(open_database(sqlite)) as back:
        assert everything(back) == everything(db)
        assert rating.add_study(back, 1, name="new")[0] == 3


@pytest.mark.both_databases
def test_a_backup_taken_while_people_rate_is_consistent(db, tmp_path):
    study_id, code = rating.add_study(db, 500)
    person, stop, answered = rating.Person(db, code), threading.Event(), threading.Semaphore(0)

    def rate():
        while not stop.is_set() and (hand := person.hand()).trials:
            person.answer(hand.trials[0])
            answered.release()

    thread = threading.Thread(target=rate)
    thread.start()
    try:
        assert answered.acquire(timeout=60)
        back_up(db, tmp_path / "backup", actor="test")
    finally:
        stop.set()
        thread.join()
    with opened(tmp_path / "backup") as copy:
        rating.assert_queue_is_sound(copy, study_id)
        assert 0 < rating.counted(copy).total() <= rating.counted(db).total()


DAMAGE = {
    "a bit of a photo": lambda data: data.replace(b"\3" * 3000, b"\3" * 2999 + b"\2", 1),
    "cut short": lambda data: data[:-5000],
    "cut at a page": lambda data: data[: len(data) // 8192 * 4096],
    "empty": lambda data: b"",
    "something else": lambda data: b"image,age\n",
}


def test_a_damaged_backup_is_refused_and_changes_nothing(db, backup, tmp_path):
    before, data = everything(db), backup.read_bytes()
    db.close()
    for damage in DAMAGE.values():
        backup.write_bytes(damage(data))
        with pytest.raises(InvalidInput, match="backup"):
            restore(db.config, backup, overwrite=True, actor="test")
    assert everything(db) == before
    assert not list(db.path.parent.glob(".*"))


def test_a_backup_from_a_newer_program_is_refused(db, tmp_path):
    with db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer AgeLens"):
        restore(Config(data_dir=tmp_path / "new"), db.path, actor="test")


def test_restoring_replaces_only_when_told_and_when_nothing_is_running(db, backup):
    before = everything(db)
    rating.add_study(db, 1, name="later")
    with pytest.raises(Conflict, match="--force"):
        restore(db.config, backup, actor="test")
    with pytest.raises(Conflict, match="Stop the server"):
        restore(db.config, backup, overwrite=True, actor="test")
    db.close()
    db.path.write_bytes(b"ruined" * 1000)
    with pytest.raises(Conflict, match="unreadable"):
        restore(db.config, backup, actor="test")
    restore(db.config, backup, overwrite=True, actor="test")
    assert everything(db) == before


def test_a_backup_replaces_no_file_unasked_and_never_the_database(db, backup):
    with pytest.raises(Conflict, match="exists"):
        back_up(db, backup, actor="test")
    with pytest.raises(Conflict, match="the database itself"):
        back_up(db, db.path, overwrite=True, actor="test")


def test_the_commands_make_a_private_file_that_sqlite_can_read(db, backup, tmp_path):
    run(db.config, "backup", file := tmp_path / "a b?%41.db")
    assert file.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert "ratings: 5" in run(Config(data_dir=tmp_path / "new"), "restore", file).stderr

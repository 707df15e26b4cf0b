import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from agelens.assets import MIGRATIONS
from agelens.db import migrate
from agelens.db.tables import Base, Face
from agelens.errors import Conflict
from tests.support import processes
from tests.support.rating import add_study

NEWEST = migrate.known_revisions()[-1]


def with_next_migration(folder, body):
    shutil.copytree(MIGRATIONS, folder)
    imports = "import sqlalchemy as sa\nfrom alembic import op"
    head = f"{imports}\nrevision, down_revision = '9999', '{NEWEST}'"
    (folder / "versions/9999_next.py").write_text(f"{head}\ndef upgrade():\n    {body}\n")
    return folder


def state(db):
    with db.read() as session:
        faces = session.scalar(select(func.count(Face.id)))
        return migrate.stored_revision(session.connection()), faces


@pytest.mark.both_databases
def test_the_migrations_build_just_what_the_tables_say(db):
    with db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_an_upgrade_takes_a_safety_copy_and_keeps_child_rows(db, tmp_path):
    add_study(db, 3)
    rebuild = (
        "with op.batch_alter_table('studies', recreate='always') as table: "
        "table.add_column(sa.Column('note', sa.Text))"
    )
    migrate.upgrade(db, with_next_migration(tmp_path / "next", rebuild))
    assert state(db) == ("9999", 3)
    (copy,) = migrate.safety_copies(db)
    with closing(sqlite3.connect(copy)) as before:
        assert before.execute("SELECT * FROM alembic_version").fetchall() == [(NEWEST,)]
    with db.read() as session:
        assert session.scalar(text("PRAGMA foreign_keys")) == 1


@pytest.mark.both_databases
def test_a_failed_upgrade_changes_nothing(db, tmp_path):
    add_study(db, 3)
    failing = with_next_migration(tmp_path / "next", "op.execute('DELETE FROM faces'); 1 / 0")
    with pytest.raises(ZeroDivisionError):
        migrate.upgrade(db, failing)
    assert state(db) == (NEWEST, 3)


@pytest.mark.both_databases
def test_a_newer_database_is_refused(db, config):
    with db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer AgeLens"):
        migrate.upgrade(db)


@pytest.mark.both_databases
def test_processes_that_start_together_migrate_once(config):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: processes.run(config, "study", "create", f"s{n}"), range(3)))
    assert len(processes.run(config, "study", "list").stdout.splitlines()) == 3

import os
import uuid
from contextlib import contextmanager

import psycopg
import pytest
from hypothesis import settings
from sqlalchemy import make_url

from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.web.app import create_app
from tests.support.audit import axe_source
from tests.support.browser import chromium
from tests.support.processes import Server
from tests.support.site import signed_in

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

POSTGRES_URL = os.environ.get("AGELENS_TEST_POSTGRES_URL")

# A developer's own installation must never be the one under test.
for name in ("AGELENS_DATA_DIR", "AGELENS_DATABASE_URL", "AGELENS_PUBLIC_URL"):
    os.environ.pop(name, None)


@contextmanager
def _scratch_postgres():
    if POSTGRES_URL is None:
        pytest.skip("needs a PostgreSQL server: set AGELENS_TEST_POSTGRES_URL")
    name = f"agelens_test_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def pytest_generate_tests(metafunc):
    wants_both = metafunc.definition.get_closest_marker("both_databases")
    if wants_both and "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", ["sqlite", "postgres"])


@pytest.fixture
def backend():
    """SQLite, unless the test is marked `both_databases`."""
    return "sqlite"


@pytest.fixture
def postgres_url():
    """An empty PostgreSQL database."""
    with _scratch_postgres() as url:
        yield url


@pytest.fixture
def config(backend, tmp_path, request):
    url = request.getfixturevalue("postgres_url") if backend == "postgres" else None
    return Config(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def db(config):
    database = open_database(config)
    yield database
    database.close()


@pytest.fixture
def app(db):
    return create_app(db)


@pytest.fixture
def admin(app):
    """A client that is signed in as the admin."""
    return signed_in(app, "admin")


@pytest.fixture
def server(db):
    """`agelens serve` with its worker, on the same database as `db`."""
    with Server(db.config) as running:
        yield running


@pytest.fixture(scope="session")
def axe():
    return axe_source()


@pytest.fixture(scope="session")
def _chromium():
    with chromium() as running:
        yield running


@pytest.fixture
def browser(_chromium):
    yield _chromium
    for context in _chromium.contexts:
        context.close()

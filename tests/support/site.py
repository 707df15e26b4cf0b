"""Users and clients for tests of pages and the API."""

from functools import cache

from fastapi.testclient import TestClient

from agelens.services import accounts, credentials, passwords
from agelens.web.access import SESSION_COOKIE

PASSWORD = "a long enough password"


@cache
def _password_hash():
    return passwords.hash_password(PASSWORD)


def add_user(db, role, *, name=None, studies=()):
    """The user of that name, who is named for the role by default, and made if need be."""
    with db.write() as session:
        user = accounts.find(session, name or role) or accounts.create(
            session, name=name or role, role=role, password_hash=_password_hash(), actor="test"
        )
        if studies:
            accounts.set_studies(session, user.id, studies, actor="test")
    return user


def token_for(db, kind, role, **user_options):
    user = add_user(db, role, **user_options)
    with db.write() as session:
        return credentials.issue(session, kind, user.id)


def visitor(app):
    """Like a browser, it names the site that it is on in each request."""
    return TestClient(app, headers={"Origin": "http://testserver"})


def signed_in(app, role, **user_options):
    client = visitor(app)
    client.cookies.set(SESSION_COOKIE, token_for(app.state.db, "session", role, **user_options))
    return client


def api_client(app, role, **user_options):
    token = token_for(app.state.db, "api", role, **user_options)
    return TestClient(app, headers={"Authorization": f"Bearer {token}"})

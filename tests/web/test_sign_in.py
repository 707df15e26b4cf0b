import pytest
from sqlalchemy import select

from agelens.db.tables import AuditEntry, Credential, User
from agelens.services import credentials
from agelens.web.access import SESSION_COOKIE
from agelens.web.app import create_app
from tests.support import site
from tests.support.site import PASSWORD


def sign_in(client, name="admin", password=PASSWORD, **fields):
    form = {"name": name, "password": password, **fields}
    return client.post("/sign-in", data=form, follow_redirects=False)


def is_signed_in(client):
    return client.get("/", follow_redirects=False).status_code == 200


@pytest.mark.both_databases
def test_the_setup_link_creates_one_admin_once(app, db):
    with db.write() as session:
        link = f"/setup/{credentials.setup_token(session)}"
    client, form = site.visitor(app), {"name": "Lab Admin", "password": PASSWORD}
    assert client.post("/setup/guessed", data=form).status_code == 404
    assert client.post(link, data=form | {"password": "short"}).status_code == 422
    client.post(link, data=form)
    assert is_signed_in(client)
    assert site.visitor(app).post(link, data=form | {"name": "second"}).status_code == 404
    with db.write() as session:
        user = session.scalars(select(User)).one()
        assert credentials.setup_token(session) is None
    assert (user.name, user.role) == ("lab admin", "admin")
    assert user.password_hash.startswith("$argon2id$")


def test_a_session_lives_on_the_server_and_ends_there(app, db):
    site.add_user(db, "admin")
    client = site.visitor(app)
    cookie = sign_in(client, name=" ADMIN ").headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    token = client.cookies[SESSION_COOKIE]
    with db.read() as session:
        assert token not in session.scalars(select(Credential.token_hash)).all()
        assert "signed in" in session.scalars(select(AuditEntry.action)).all()
    client.post("/sign-out")
    thief = site.visitor(app)
    thief.cookies.set(SESSION_COOKIE, token)
    assert not is_signed_in(thief)


@pytest.mark.both_databases
def test_five_wrong_passwords_stop_even_the_right_one(app, db):
    site.add_user(db, "admin")
    client = site.visitor(app)
    assert [sign_in(client, password="wrong").status_code for _ in range(5)] == [422] * 5
    assert sign_in(client).status_code == 429


def test_right_passwords_are_not_throttled(app, db):
    site.add_user(db, "admin")
    assert {sign_in(site.visitor(app)).status_code for _ in range(6)} == {303}


@pytest.mark.parametrize("elsewhere", ["//example.org", "/\\example.org", "https://example.org"])
def test_sign_in_never_leads_to_another_site(app, db, elsewhere):
    site.add_user(db, "admin")
    location = sign_in(site.visitor(app), next=elsewhere).headers["location"]
    assert location[0] == "/"
    assert location[1] not in "/\\"


@pytest.mark.parametrize("origin", ["https://example.org", "http://testserver:81", "null", None])
def test_a_write_from_another_site_is_refused(admin, origin):
    del admin.headers["Origin"]
    response = admin.post("/new-study", data={"name": "x"}, headers=origin and {"Origin": origin})
    assert response.status_code == 403
    assert "AGELENS_PUBLIC_URL" in response.text


def test_the_public_url_governs_links_cookies_and_origin(db):
    site.add_user(db, "admin")
    db.config = db.config.model_copy(update={"public_url": "https://lab.example/ages"})
    client = site.visitor(create_app(db))
    assert sign_in(client).status_code == 403
    client.headers["Origin"] = "https://lab.example"
    response = sign_in(client)
    assert response.headers["location"] == "/ages/"
    assert "Path=/ages;" in response.headers["set-cookie"]
    assert "Secure" in response.headers["set-cookie"]
    for prefix in ("", "/ages"):  # a proxy may take the sub-path off, or leave it on
        assert 'action="/ages/sign-in"' in client.get(f"{prefix}/sign-in").text
        assert client.get(f"{prefix}/static/app.css").status_code == 200


def test_pages_allow_nothing_from_elsewhere(app):
    policy = site.visitor(app).get("/sign-in").headers["content-security-policy"]
    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy


def test_changing_a_password_ends_other_sessions_and_tokens(app, admin):
    elsewhere, script = site.signed_in(app, "admin"), site.api_client(app, "admin")
    change = {"current": "wrong", "new": "another long password"}
    assert admin.post("/account/password", data=change).status_code == 422
    assert admin.post("/account/password", data=change | {"current": PASSWORD}).status_code == 200
    assert not is_signed_in(elsewhere)
    assert script.get("/api/v1/studies").status_code == 401
    assert sign_in(site.visitor(app), password=change["new"]).status_code == 303


def test_an_oversized_request_is_refused(admin):
    assert admin.post("/new-study", data={"name": "x" * 2_000_000}).status_code == 413

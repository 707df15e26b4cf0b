import re

from tests.support import site
from tests.support.rating import add_study


def test_a_researcher_sees_only_the_studies_that_they_are_given(app, db, admin):
    ours, _ = add_study(db, 1, name="Ours")
    add_study(db, 1, name="Theirs")
    form = {"name": "reader", "role": "researcher", "password": site.PASSWORD, "study": ours}
    assert "Added reader" in admin.post("/users", data=form).text
    reader = site.signed_in(app, "researcher", name="reader")
    assert "Ours" in reader.get("/").text
    assert "Theirs" not in reader.get("/").text
    admin.post("/users/2/studies")
    assert reader.get(f"/studies/{ours}").status_code == 404
    assert "access changed" in admin.get("/audit").text


def test_the_last_admin_stays(admin):
    assert admin.post("/users/1/remove").status_code == 409


def test_an_api_token_is_shown_once_and_can_be_revoked(app, admin):
    shown = admin.post("/account/tokens", data={"label": "notebook"}).text
    token = re.search(r'aria-label="New token" value="(.+?)"', shown)[1]
    script, headers = site.visitor(app), {"Authorization": f"Bearer {token}"}
    assert script.get("/api/v1/studies", headers=headers).status_code == 200
    assert token not in admin.get("/account").text
    admin.post(re.search(r'action="(/account/tokens/\d+/revoke)"', shown)[1])
    assert script.get("/api/v1/studies", headers=headers).status_code == 401

import pytest
from sqlalchemy import select

from agelens.db.tables import Trial
from tests.support import site
from tests.support.rating import add_study, counted


def join(app, code, **body):
    client = site.visitor(app)
    token = client.post(f"/api/v1/join/{code}", json=body or None).json()["token"]
    client.headers["Authorization"] = f"Bearer {token}"
    return client


def numbered(n):
    return f"picture {n}".encode()


@pytest.mark.both_databases
def test_a_front_end_rates_to_the_end(app, db):
    rater = join(app, add_study(db, 5, picture=numbered)[1])
    response, pictures = rater.get("/api/v1/trial"), set()
    assert len(response.json()["upcoming"]) == 2
    while response.status_code == 200:
        assert "secret" not in response.text
        pictures.add(rater.get(response.json()["image_url"]).content)
        response = rater.post(f"/api/v1/trial/{response.json()['id']}", json={"age": 34})
    assert (response.status_code, response.headers["AgeLens-Status"]) == (204, "finished")
    assert pictures == {numbered(n) for n in range(5)}
    assert rater.post("/api/v1/finish").json()["outcome"] == "completed"


@pytest.mark.parametrize("age", ["111", "-1", '"abc"', '""', "null", "true", "NaN", "1e999", "[3]"])
def test_a_bad_age_is_explained_and_the_trial_stays(app, db, age):
    rater = join(app, add_study(db, 3)[1])
    trial = rater.get("/api/v1/trial").json()
    as_json = {"Content-Type": "application/json"}
    response = rater.post(
        f"/api/v1/trial/{trial['id']}", content=f'{{"age": {age}}}', headers=as_json
    )
    assert response.status_code == 422
    assert "from 0 to 110" in response.json()["detail"]
    assert rater.get("/api/v1/trial").json() == trial
    assert not counted(db)


def test_ages_are_taken_as_people_type_them(app, db):
    typed = {0: 0, 110: 110, "３４": 34, " 7 ": 7, "0,5": 0.5}
    rater = join(app, add_study(db, len(typed))[1])
    for age in typed:
        rater.post(f"/api/v1/trial/{rater.get('/api/v1/trial').json()['id']}", json={"age": age})
    with db.read() as session:
        assert session.scalars(select(Trial.age).order_by(Trial.position)).all() == [
            *typed.values()
        ]


def test_a_picture_is_served_only_while_its_rater_needs_it(app, db):
    _, code = add_study(db, 5, picture=numbered)
    rater, other = join(app, code), join(app, code)
    first = rater.get("/api/v1/trial").json()
    assert site.visitor(app).get(first["image_url"]).status_code == 401
    assert other.get(first["image_url"]).status_code == 404
    second = rater.post(f"/api/v1/trial/{first['id']}", json={"age": 30}).json()
    assert rater.get(first["image_url"]).status_code == 200  # it can still be undone
    rater.post(f"/api/v1/trial/{second['id']}", json={"skip": True})
    assert rater.get(first["image_url"]).status_code == 404


def test_consent_cannot_be_skipped_over_json(app, db):
    _, code = add_study(db, 3, consent="May we?")
    assert site.visitor(app).post(f"/api/v1/join/{code}").status_code == 422
    assert join(app, code, consent=False).get("/api/v1/trial").status_code == 204
    assert join(app, code, consent=True).get("/api/v1/trial").status_code == 200


def test_another_site_may_call_the_api_but_not_the_pages(app):
    asking = {
        "Origin": "https://experiment.example",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    client = site.visitor(app)
    allowed = "access-control-allow-origin"
    assert client.options("/api/v1/trial/1", headers=asking).headers[allowed] == "*"
    assert allowed not in client.options("/sign-in", headers=asking).headers

import io
import zipfile

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from agelens.jobs.inline import finish
from agelens.services.intake.chunks import CHUNK_BYTES
from tests.support.files import picture
from tests.support.rich_study import add_rich_study
from tests.support.site import api_client

API = "/api/v1"


@pytest.fixture
def api(app):
    return api_client(app, "admin")


def every_item(client, address, limit):
    items, after = [], 0
    while after is not None:
        page = client.get(address, params={"limit": limit, "after": after}).json()
        items, after = items + page["items"], page["next"]
    return items


@pytest.mark.both_databases
def test_a_study_runs_from_creation_to_results(api, db):
    plan = {"name": "skin", "design": "survey", "features": "lbp", "settings": {"max_ratings": 200}}
    study = api.post(f"{API}/studies", json=plan).json()
    address = f"{API}/studies/{study['id']}"
    changed = api.patch(f"{address}/settings", json={"min_ratings": 150}).json()["settings"]
    assert (changed["min_ratings"], changed["max_ratings"]) == (150, 200)

    def imported(kind, content, **params):
        begun = api.post(f"{address}/import/{kind}", content=content, params=params)
        assert (begun.status_code, begun.json()["state"]) == (202, "waiting")
        finish(db, study["id"])
        return api.get(f"{address}/imports/{begun.json()['id']}").json()

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("broken.jpg", bytes(CHUNK_BYTES))
        archive.writestr("a.jpg", picture(1))
    photos = imported("faces", file.getvalue(), name="all.zip", faces="as-is")
    assert (photos["state"], photos["lists"]["refused"][0][0]) == ("done", "broken.jpg")
    assert imported("faces", picture(2), name="é.jpg", faces="as-is")["counts"]["added"] == 1
    refused = imported("ratings", "image,age\na.jpg,999\n")
    assert (refused["state"], "999" in refused["message"]) == ("failed", True)
    imported("ratings", "image,Q7\na.jpg,30\na.jpg,34\né.jpg,50\n", column="age=Q7")
    imported("metadata", "image,real_age\na.jpg,35\n")

    invitation = api.post(f"{address}/invitations").json()
    assert invitation["link"] == f"http://testserver/join/{invitation['code']}"
    assert api.post(f"{API}/join/{invitation['code']}").status_code == 200
    api.delete(f"{address}/invitations/{invitation['id']}")
    (listed,) = every_item(api, f"{address}/invitations", 1)
    assert (listed["admitted"], listed["revoked"]) == (1, True)
    assert api.put(f"{address}/state", json={"state": "closed"}).json()["state"] == "closed"

    faces = every_item(api, f"{address}/faces", 1)
    wanted = [(face["image"], face["perceived_age"], face["age_gap"]) for face in faces]
    assert wanted == [("a.jpg", 32, -3), ("é.jpg", 50, None)]
    ratings = every_item(api, f"{address}/ratings", 2)
    api.patch(f"{address}/ratings/{ratings[0]['rating_id']}", json={"excluded": True})
    assert api.get(f"{address}/faces").json()["items"][0]["perceived_age"] == 34
    statistics = api.get(f"{address}/statistics").json()
    assert statistics["summary"]["value"]["n_ratings"] == 2
    assert statistics["retest"]["missing"]

    (job,) = api.get(f"{address}/jobs").json()
    assert job["created_at"].endswith("Z")
    assert api.post(f"{API}/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    assert api.post(f"{API}/jobs/{job['id']}/retry").json()["state"] == "waiting"


def test_a_researcher_sees_only_their_own_studies_and_jobs(app, api):
    ids = [api.post(f"{API}/studies", json={"name": name}).json()["id"] for name in "abc"]
    job = api.post(f"{API}/studies/{ids[1]}/select", json={}).json()
    researcher = api_client(app, "researcher", studies=[ids[0], ids[2]])

    assert [study["name"] for study in every_item(researcher, f"{API}/studies", 1)] == ["a", "c"]
    assert researcher.get(f"{API}/jobs/{job['id']}").status_code == 404
    assert researcher.get(f"{API}/studies/{ids[0]}/raters?identified=true").status_code == 403


def test_an_upload_must_state_a_size_within_the_limit(api):
    api.post(f"{API}/studies", json={"name": "a"})
    address = f"{API}/studies/1/import/ratings"
    assert (
        api.post(address, content=b"x", headers={"Content-Length": "999999999"}).status_code == 413
    )
    assert api.post(address, content=iter([b"x"])).status_code == 422
    assert api.post(address).json() == {"detail": "The file is empty."}


@pytest.mark.both_databases
def test_generated_requests_find_no_server_error_and_answers_fit_the_spec(app, api, db):
    study = add_rich_study(db, n_faces=12, n_raters=4, per_rater=6)
    code = api.post(f"{API}/studies/{study.id}/invitations").json()["code"]
    rater = {"Authorization": f"Bearer {api.post(f'{API}/join/{code}').json()['token']}"}
    trial = api.get(f"{API}/trial", headers=rater).json()["id"]
    # Random ids would all end at a 404, so most requests name rows that exist.
    real = {"study_id": study.id, "code": code, "trial_id": trial}
    real |= dict.fromkeys(["face_id", "rater_id", "rating_id", "job_id", "import_id"], 1)
    schema = schemathesis.openapi.from_dict(app.openapi())
    operations = [each.ok() for each in schema.get_all_operations()]
    statuses = []

    def send(case):
        operation = case.operation
        chosen = case.path_parameters or {}
        if len(statuses) % 4:
            chosen = {name: real.get(name, value) for name, value in chosen.items()}
        case.path_parameters = chosen
        sent = case.as_transport_kwargs(base_url="http://testserver")
        as_rater = "Rating" in operation.tags
        headers = {"content-type": case.media_type or ""} | (rater if as_rater else {})
        response = api.request(
            sent["method"], sent["url"], params=sent["params"], headers=headers,
            json=sent.get("json"), content=sent.get("data") or None,
        )  # fmt: skip
        statuses.append(response.status_code)
        assert response.status_code < 500
        if response.is_success and response.headers.get("content-type") == "application/json":
            operation.validate_response(response, case=case)

    quick = settings(max_examples=5, phases=[Phase.generate], suppress_health_check=HealthCheck)
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        cases = operation.as_strategy() | operation.as_strategy(GenerationMode.NEGATIVE)
        quick(given(cases)(send))()
    assert {200, 201, 202, 204, 404, 422} <= set(statuses)

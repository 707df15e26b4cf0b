"""Every route, with every role and with none."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from agelens.web import access
from tests.support import site
from tests.support.rating import Person, add_study

STAFF_PAGE = {"admin", "researcher", "outsider"}
STAFF_API = {f"{role} token" for role in STAFF_PAGE}
CALLERS = {"nobody", "rater token", "annotator", "annotator token"} | STAFF_PAGE | STAFF_API
# Who gets past each rule, tightest rule first. An outsider is a researcher of another study.
RULES = {
    access.admin: {"admin"},
    access.api_admin: {"admin token"},
    access.readable_study: STAFF_PAGE - {"outsider"},
    access.api_readable_study: STAFF_API - {"outsider token"},
    access.staff: STAFF_PAGE,
    access.api_staff: STAFF_API,
    access.signed_in: STAFF_PAGE | {"annotator"},
    access.bearer_token: {"rater token"},
    access.anyone: CALLERS,
}
PUBLIC_PATHS = {
    "/api/v1/join/{code}",
    "/docs",
    "/healthz",
    "/join/{code}",
    "/rate/{study_id}",
    "/rate/{study_id}/again",
    "/rate/{study_id}/finish",
    "/setup/{token}",
    "/sign-in",
    "/sign-out",
}


def dependencies(dependant):
    for child in dependant.dependencies:
        yield child.call
        yield from dependencies(child)


def routes(app):
    """Each method and path, with its rule or None."""
    for route in iter_route_contexts(app.routes):
        if route.path not in ("/static", app.openapi_url):
            declared = set(dependencies(route.dependant))
            for method in route.methods:
                yield method, route.path, next((rule for rule in RULES if rule in declared), None)


@pytest.fixture
def callers(app, db):
    study_id, code = add_study(db, 3)
    other_id, _ = add_study(db, 1, name="other")
    users = {
        "admin": ("admin", []),
        "researcher": ("researcher", [study_id]),
        "outsider": ("researcher", [other_id]),
        "annotator": ("annotator", [study_id]),
    }
    clients = {"nobody": site.visitor(app), "rater token": site.visitor(app)}
    clients["rater token"].headers["Authorization"] = f"Bearer {Person(db, code).token}"
    for name, (role, studies) in users.items():
        clients[name] = site.signed_in(app, role, name=name, studies=studies)
        clients[f"{name} token"] = site.api_client(app, role, name=name)
    return clients


def call(client, method, path):
    body = {"json": {"age": 30}} if method != "GET" else {}
    return client.request(method, re.sub(r"\{.*?\}", "1", path), follow_redirects=False, **body)


def is_refusal(response):
    sent_to_sign_in = response.headers.get("location", "").startswith("/sign-in")
    hidden = response.status_code == 404 and "no such study" in response.text
    return response.status_code in (401, 403) or sent_to_sign_in or hidden


def test_every_route_declares_a_rule(app):
    assert [(method, path) for method, path, rule in routes(app) if rule is None] == []


def test_only_the_expected_routes_are_public(app):
    assert {path for _, path, rule in routes(app) if rule is access.anyone} == PUBLIC_PATHS


def test_no_researcher_route_of_a_study_forgets_the_study(app):
    loose = (access.staff, access.api_staff)
    assert [path for _, path, rule in routes(app) if "{study_id}" in path and rule in loose] == []


def test_everyone_whom_a_rule_does_not_admit_is_refused(app, callers):
    let_in = [
        (name, method, path)
        for method, path, rule in routes(app)
        for name in sorted(CALLERS - RULES[rule])
        if not is_refusal(call(callers[name], method, path))
    ]
    assert let_in == []


def test_everyone_whom_a_rule_admits_may_read(app, callers):
    turned_away = [
        (name, path)
        for method, path, rule in routes(app)
        if method == "GET" and rule is not access.anyone
        for name in sorted(RULES[rule])
        if is_refusal(call(callers[name], method, path))
    ]
    assert turned_away == []


def test_researchers_change_no_data_of_a_study(app):
    open_to_researchers = {
        path
        for method, path, rule in routes(app)
        if method != "GET" and rule is not access.anyone
        if RULES[rule] & {"researcher", "researcher token"}
    }
    harmless = re.compile("/account|/preview|/predict|/report|/export|/enter|/map")
    assert [path for path in open_to_researchers if not harmless.search(path)] == []

"""Each page that links lead to: no serious axe finding, a clean console, nothing out of view."""

import re

import pytest

from agelens.services import collection_map, invitations, queue, studies
from agelens.services.analysis.update import refresh
from agelens.services.training import train
from tests.support.audit import faults_of
from tests.support.browser import LAPTOP, PHONE, staff_page
from tests.support.processes import Server
from tests.support.rich_study import add_rich_study

LINKS = "[...document.querySelectorAll('a[href^=\"/\"]:not([download])')].map(a => a.pathname)"
RATER_PAGES = [
    f"/studies/1/preview?stage={stage}" for stage in ("questions", "instructions", "rating")
]


@pytest.fixture
def url(db):
    study_id = add_rich_study(db).id
    with db.write() as session:
        asked = {"consent": "May we?", "ask_age": True, "questions": [{"label": "Town?"}]}
        studies.change_settings(session, study_id, asked, actor="test")
        queue.add(session, study_id, [queue.Pick(1, 50, "random", "Drawn by lot.")])
        invitations.create(session, study_id, {"kind": "prolific"}, actor="test")
    train(db, study_id)
    refresh(db, study_id)
    collection_map.draw(db, study_id)
    with Server(db.config, worker=False) as running:
        yield running.url


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_every_page(axe, browser, db, url, device):
    page = staff_page(browser, url, db, device=device, reduced_motion="reduce")
    waiting, kinds_seen, faults, checked = ["/", "/sign-in", *RATER_PAGES], set(), [], 0
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"\d+", "", address)
        if kind in kinds_seen or re.search(r"\.\w+$", address):
            continue
        kinds_seen.add(kind)
        response = page.request.get(address)
        assert response.ok, address
        if not response.headers["content-type"].startswith("text/html"):
            continue
        page.goto(address)
        faults += [(address, fault) for fault in faults_of(page, axe)]
        waiting += page.evaluate(LINKS)
        checked += 1
    assert faults == []
    assert checked > 35

import html
import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from agelens.clock import now
from agelens.db.tables import AuditEntry, Invitation, Rater, Trial
from agelens.services import invitations, studies
from tests.support import site
from tests.support.rating import add_study

pytestmark = pytest.mark.both_databases
START = {"stage": "instructions"}
CODES = {"completed": "DONE", "no_consent": "NOPE", "screened_out": "OUT", "no_work": "EMPTY"}


def invite(db, **terms):
    with db.write() as session:
        invitation = invitations.create(session, 1, {"exit_codes": CODES, **terms}, actor="test")
    return f"/join/{invitation.code}"


def raters(db):
    with db.read() as session:
        return session.scalars(select(Rater).order_by(Rater.id)).all()


def start_of(page):
    return json.loads(html.unescape(re.search("data-start='(.*?)'", page.text)[1]))


def send(client, start, trial, method="POST"):
    headers = {"Authorization": f"Bearer {start['token']}"}
    return client.request(method, f"/api/v1/trial/{trial['id']}", json={"age": 30}, headers=headers)


def test_looking_at_a_single_use_link_does_not_use_it(app, db):
    add_study(db, 3)
    link, first, second = invite(db, kind="single"), site.visitor(app), site.visitor(app)
    assert second.get(link).status_code == 200
    assert start_of(first.post(link, data=START))["hand"]
    assert "no places left" in second.post(link, data=START).text
    assert start_of(first.get(link))["hand"]
    assert len(raters(db)) == 1


def test_caps_expiry_and_revocation(app, db, admin):
    add_study(db, 9)
    link, inside = invite(db, max_raters=2), site.visitor(app)
    inside.post(link, data=START)
    assert [site.visitor(app).post(link, data=START).status_code for _ in range(2)] == [200, 403]
    old = invite(db, days=1)
    with db.write() as session:
        session.get(Invitation, 3).expires_at = now() - timedelta(seconds=1)
    assert "expired" in site.visitor(app).get(old).text
    admin.post("/studies/1/invite/2/revoke")
    assert "withdrawn" in site.visitor(app).get(link).text
    assert "data-start" not in inside.post("/rate/1/again").text


def test_a_classroom_behind_one_address_can_all_join(app, db):
    _, code = add_study(db, 1)
    client = site.visitor(app)
    assert {client.post(f"/api/v1/join/{code}").status_code for _ in range(120)} == {200}


def test_the_prolific_link_is_ready_to_paste_and_its_placeholder_is_explained(app, db, admin):
    add_study(db, 3)
    query = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    link = invite(db, kind="prolific") + query
    assert link in html.unescape(admin.get("/studies/1/invite").text)
    assert "placeholder" in site.visitor(app).get(link).text
    assert not raters(db)


def test_resuming_by_id_alone_is_logged_and_reaches_no_earlier_answer(app, db):
    add_study(db, 5, picture=lambda n: b"x")
    link = invite(db, kind="prolific") + "?PROLIFIC_PID=abc&STUDY_ID=s1&SESSION_ID=x9"
    original, stranger = site.visitor(app), site.visitor(app)
    start = start_of(original.post(link, data=START))
    send(original, start, start["hand"])
    resumed = start_of(stranger.get(link))
    assert resumed["hand"]["position"] == 2
    assert send(stranger, resumed, start["hand"], "PUT").status_code == 409
    headers = {"Authorization": f"Bearer {resumed['token']}"}
    assert stranger.get(start["hand"]["image_url"], headers=headers).status_code == 404
    assert send(stranger, resumed, resumed["hand"]).status_code == 200
    (rater,) = raters(db)
    assert (rater.participant_id, rater.panel_ids) == (
        "abc",
        {"STUDY_ID": "s1", "SESSION_ID": "x9"},
    )
    with db.read() as session:
        entry = session.scalars(select(AuditEntry).filter_by(action="rater resumed")).one()
    assert entry.detail == {"rater": rater.id}


def test_the_wording_agreed_to_is_kept(admin, app, db):
    add_study(db, 3, consent="First wording")
    link, client = invite(db), site.visitor(app)
    version = re.search('name="version" value="(.*?)"', client.get(link).text)[1]
    agreement = {"stage": "consent", "consent": "yes", "version": version}
    client.post(link, data=agreement)
    with db.write() as session:
        studies.change_settings(session, 1, {"consent": "Second wording"}, actor="test")
    assert "just changed" in site.visitor(app).post(link, data=agreement).text
    assert "First wording" in admin.get("/studies/1/monitor/raters/1").text
    assert admin.get("/studies/1/export/raters.jsonl").json()["consent_id"] == 1


def test_no_reload_escapes_a_screen_out(app, db):
    add_study(db, 3, min_rater_age=18, questions=[{"label": "Device?", "choices": ["Phone"]}])
    link = invite(db, kind="panel", return_url="https://panel.example/?c={code}&id={id}")
    young, reply = site.visitor(app), {"stage": "questions", "answer": "Phone"}
    assert (
        "https://panel.example/?c=OUT&amp;id=a"
        in young.post(f"{link}?pid=a", data=reply | {"own_age": "17"}).text
    )
    assert ">OUT<" in site.visitor(app).post(f"{link}?pid=a", data=reply | {"own_age": "30"}).text
    adult = site.visitor(app)
    assert adult.post(f"{link}?pid=b", data=reply | {"own_age": "old"}).status_code == 422
    adult.post("/rate/1", data=reply | {"own_age": "３０"})
    assert [(r.own_age, r.answers) for r in raters(db)] == [(None, {}), (30, {"Device?": "Phone"})]


@pytest.mark.parametrize("why", ["all rated", "closed"])
def test_a_recruit_who_finds_no_work_gets_a_code(app, db, why):
    add_study(db, [{"excluded": why == "all rated"}])
    link = invite(db, kind="prolific") + "?PROLIFIC_PID=abc"
    if why == "closed":
        with db.write() as session:
            studies.set_state(session, 1, "closed", actor="test")
    assert "complete?cc=EMPTY" in site.visitor(app).post(link, data=START).text


def test_the_code_is_in_no_page_before_the_end(app, db):
    add_study(db, 1, name="Botox trial")
    client = site.visitor(app)
    page = client.post(invite(db), data=START)
    assert not re.search("DONE|Botox|secret", page.text)
    send(client, start_of(page), start_of(page)["hand"])
    assert ">DONE<" in client.get("/rate/1").text


@pytest.mark.parametrize(("share", "may_return"), [(None, True), (1, False)])
def test_more_faces_are_offered_only_to_those_who_may_have_them(app, db, share, may_return):
    add_study(db, 1, faces_per_rater=share)
    client = site.visitor(app)
    start = start_of(client.post(invite(db), data=START))
    send(client, start, start["hand"])
    assert ("Look for more faces" in client.get("/rate/1").text) == may_return


def test_a_named_annotator_rates_as_one_rater(app, db):
    study_id, _ = add_study(db, 3)
    add_study(db, 3, name="other")
    for _ in range(2):
        client = site.signed_in(app, "annotator", studies=[study_id])
        client.post("/rate/1/enter")
        assert start_of(client.post("/rate/1", data=START))["hand"]["position"] == 1
    assert client.post("/rate/2/enter").status_code == 404
    assert [rater.source for rater in raters(db)] == ["account"]


def test_a_preview_adds_no_data(db, admin):
    add_study(db, 2, consent="May we?")
    assert "May we?" in admin.get("/studies/1/preview").text
    admin.post("/studies/1/preview", data={"stage": "consent", "consent": "yes"})
    start = start_of(admin.post("/studies/1/preview", data=START))
    replies = [admin.post(f"{start['trialUrl']}/{n}", json={"age": 30}) for n in (1, 2)]
    assert [reply.status_code for reply in replies] == [200, 204]
    with db.read() as session:
        assert session.scalar(select(func.count(Trial.id))) == len(raters(db)) == 0


def test_a_participant_known_from_an_import_is_still_asked_for_consent(app, db):
    add_study(db, 3, consent="May we?")
    with db.write() as session:
        session.add(Rater(study_id=1, source="import", participant_id="abc"))
    link, client = invite(db, kind="prolific") + "?PROLIFIC_PID=abc", site.visitor(app)
    assert "May we?" in client.get(link).text
    assert ">NOPE<" in client.post(link, data={"stage": "consent", "consent": "no"}).text
    assert len(raters(db)) == 1

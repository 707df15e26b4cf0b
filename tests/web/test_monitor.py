import re
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select, update

from agelens.clock import now
from agelens.db.tables import Face, Rater, Trial
from agelens.services import studies
from agelens.services.analysis.update import analyse
from agelens.services.monitor import participants
from agelens.services.monitor.activity import activity
from tests.support.crowds import guess
from tests.support.rated_study import add_study
from tests.support.site import signed_in

pytestmark = pytest.mark.both_databases
TABS = ("", "/raters", "/ratings", "/faces", "/participants")


@pytest.fixture
def study(db):
    """Eight raters of 25 faces: the first is constant, the second slips, the last is unfinished."""
    rater, face = np.indices((8, 25)).reshape(2, -1)
    age = guess(np.random.default_rng(0), 33.0 + face, rater)
    age[rater == 0], age[25] = 30, 3
    skipped = (face == 24) & (rater >= 2)
    made = add_study(
        db,
        face,
        np.where(skipped, None, age),
        rater,
        raters={
            "participant_id": ["<b>bot</b>", *"abcdefg"],
            "stage": ["done"] * 7 + ["rating"],
            "outcome": ["completed"] * 6 + ["screened_out", None],
            "last_seen_at": [now()] * 8,
            "finished_at": [now()] * 7 + [None],
        },
        trials={
            "state": np.where(skipped, "skipped", "rated"),
            "rated_at": [now() - timedelta(minutes=4 if each else 60) for each in rater],
        },
    )
    analyse(db, made.id)
    made.url = f"/studies/{made.id}/monitor"
    return made


def test_every_tab_of_an_empty_study_says_what_would_be_there(db, admin):
    study = add_study(db, [], [])
    for tab in TABS:
        assert 'class="empty"' in admin.get(f"/studies/{study.id}/monitor{tab}").text


def test_researchers_see_no_participant_ids(app, study):
    researcher = signed_in(app, "researcher", studies=[study.id])
    assert {researcher.get(study.url + tab).status_code for tab in TABS} == {403}


def test_progress_and_pace(db, study):
    with db.read() as session:
        found = activity(session, studies.get(session, study.id))
    # The last face is set aside, so it counts towards neither figure.
    assert (found.done, found.wanted, found.reserved) == (24 * 7, 24 * 10, 0)
    assert found.per_minute == pytest.approx(169 / 4, rel=0.1)
    assert found.seconds_left == pytest.approx(60 * 72 / found.per_minute)
    assert (found.raters, found.finished_raters, found.active_raters) == (8, 7, 1)


def test_one_click_reverses_an_automatic_exclusion(admin, study):
    page = admin.get(study.url).text
    assert "Excluded automatically" in page
    assert "Answered 30 for 25 of 25 faces." in page
    assert "&lt;b&gt;bot" in page
    address = f"{study.url}/raters/{study.rater_ids[0]}"
    assert f'action="{address}"' in page

    page = admin.post(address, data={"excluded": "False", "back": "", "page": ""}).text

    assert "Kept by an admin" in page
    assert admin.get(address).text.count(">Counts<") == 25


def test_a_slip_is_listed_and_can_be_excluded_and_brought_back(db, admin, study):
    [trial] = re.findall(r'id="rating-(\d+)"', admin.get(f"{study.url}/ratings").text)
    address = f"{study.url}/ratings/{trial}"
    with db.read() as session:
        assert session.get(Trial, int(trial)).age == 3

    admin.post(address, data={"excluded": "True", "back": "ratings"})
    analyse(db, study.id)

    page = admin.get(f"{study.url}/ratings").text
    assert "No likely typing slips" in page
    assert f'id="rating-{trial}"' in page
    assert "counts again" in admin.post(address, data={"excluded": "False"}).text


def test_a_reported_face_can_be_excluded(db, admin, study):
    page = admin.get(f"{study.url}/faces").text
    assert "6 reports, 1 rating" in page
    assert ">Set aside<" in page

    admin.post(f"{study.url}/faces/{study.face_ids[24]}", data={"excluded": "True"})

    with db.read() as session:
        assert list(session.scalars(select(Face.name).where(Face.excluded))) == ["24.jpg"]


def test_raters_can_be_filtered_and_found(admin, study):
    def listed(**query):
        page = admin.get(f"{study.url}/raters", params=query).text
        return [int(each) for each in re.findall(r'id="rater-(\d+)"', page)]

    assert listed(page=10**30) == study.rater_ids[::-1]
    assert listed(show="flagged") == listed(search=" BOT") == study.rater_ids[:1]
    assert listed(search=f"r{study.rater_ids[3]}") == [study.rater_ids[3]]
    assert listed(search="%") == []


def test_nobody_is_approved_before_the_screening_has_seen_them(db, admin, study):
    with db.write() as session:
        done = {"outcome": "completed", "finished_at": now() + timedelta(seconds=1)}
        session.execute(update(Rater).where(Rater.participant_id == "g").values(**done))
        studies.data_changed(session, study.id)
        groups = participants.by_group(session, study.id)

    assert {group: ids for group, ids in groups.items() if ids} == {
        "approve": list("abcde"),
        "review": ["<b>bot</b>"],
        "screened_out": ["f"],
        "waiting": ["g"],
    }
    analyse(db, study.id)
    assert 'value="a,b,c,d,e,g"' in admin.get(f"{study.url}/participants").text

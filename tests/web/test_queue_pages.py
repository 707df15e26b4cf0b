import pytest

from agelens.jobs.inline import finish
from tests.support.rating import add_study
from tests.support.replayable import add_replayable_study
from tests.support.vectors import add_vectors, faces


@pytest.mark.both_databases
def test_an_admin_chooses_faces_and_sees_why_each_is_queued(db, admin):
    study_id, _ = add_study(db, [{"name": f"<i>{n}.jpg"} for n in range(30)], design="paper")
    add_vectors(db, study_id, faces(30).features)
    page = f"/studies/{study_id}/queue"
    assert "Nothing is queued yet" in admin.get(page).text
    assert "no strategy" in admin.post(page, data={"count": 4, "strategy": "best"}).text

    admin.post(page, data={"count": 4, "strategy": "clusters"})
    finish(db, study_id)

    text = admin.get(page).text
    assert text.count("Represents a") == text.count("&lt;i&gt;") == 4
    assert "120 to come" in text


def test_an_admin_simulates_designs_and_sees_the_chart(db, admin):
    study_id = add_replayable_study(db)
    page, form = f"/studies/{study_id}/simulation", {"designs": ["random"], "seeds": 1}
    assert "No simulation has been run yet" in admin.get(page).text
    assert "valid integer" in admin.post(page, data=form | {"budgets": "2,500"}).text

    admin.post(page, data=form | {"budgets": "30, 50"})
    finish(db, study_id)

    assert "It replays 640 ratings of 80 faces" in admin.get(page).text
    assert "random,50,50,50," in admin.get(f"/studies/{study_id}/charts/simulation.csv").text

import pytest

from agelens.errors import NotEnoughData
from agelens.jobs.inline import finish
from agelens.services import collection_map, review
from tests.support.markup import soup, words
from tests.support.rated_study import add_study
from tests.support.site import signed_in
from tests.support.trained_study import add_trainable_study


@pytest.mark.both_databases
def test_a_researcher_draws_the_map_and_it_follows_the_study(db, app):
    study, _ = add_trainable_study(db, n_faces=9, n_rated=5)
    client, path = signed_in(app, "researcher", studies=[study.id]), f"/studies/{study.id}/map"
    assert client.get(f"{path}/points").status_code == 409
    assert "Drawing the map" in words(soup(client.post(path)))
    assert "hx-refresh" not in client.get(f"{path}/wait").headers
    finish(db, study.id)
    assert client.get(f"{path}/wait").headers["hx-refresh"] == "true"

    points = client.get(f"{path}/points").json()
    assert points["id"] == study.face_ids
    assert points["state"] == [collection_map.RATED] * 5 + [collection_map.QUEUED] * 4
    assert [age is None for age in points["age"]] == [False] * 5 + [True] * 4
    assert "have changed" not in client.get(path).text
    assert len(client.get(f"/studies/{study.id}/charts/map.csv").text.splitlines()) == 10

    with db.write() as session:
        review.set_excluded(session, study.id, study.face_ids[0], True, actor="test")
    assert client.get(f"{path}/points").json()["x"] == points["x"][1:]
    assert "have changed" in client.get(path).text


def test_a_map_of_nothing_says_what_it_needs(db):
    with pytest.raises(NotEnoughData, match="needs 3 faces"):
        collection_map.draw(db, add_study(db, [], []).id)

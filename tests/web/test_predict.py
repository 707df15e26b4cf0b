import pytest
from sqlalchemy import func, select

from agelens.db.tables import Base
from agelens.estimate import Estimate
from agelens.services import prediction
from agelens.services.models import erasure
from agelens.services.training import train
from agelens.web.pages import environment
from agelens.web.photo_body import MAX_BYTES
from tests.support.site import api_client, signed_in
from tests.support.trained_study import add_sketched_study, sketch


def row_counts(db):
    with db.read() as session:
        tables = Base.metadata.sorted_tables
        return [session.scalar(select(func.count()).select_from(table)) for table in tables]


def test_a_photo_is_predicted_by_the_model_in_service_and_not_stored(db, app):
    study_id = add_sketched_study(db, 16)
    api = api_client(app, "researcher", studies=[study_id])
    browser, address = signed_in(app, "researcher"), f"/api/v1/studies/{study_id}/predict"
    photo, before = sketch(100)[0], row_counts(db)

    answer = api.post(address, content=photo, params={"name": "<i>.jpg"}).json()
    (face,) = answer["faces"]
    assert face["image"] == "<i>.jpg"
    assert face["low"] < face["age"] < face["high"]
    card = browser.post(f"/studies/{study_id}/predict?name=<i>.jpg", content=photo).text
    assert f"<strong>{face['age']:.1f}</strong>" in card
    assert "<i>" not in card
    assert row_counts(db) == before
    assert prediction.model_in_service(db, study_id) is prediction.model_in_service(db, study_id)

    assert api.post(address, content=b"").status_code == 422
    assert api.post(address, content=b"not a photo").status_code == 422
    assert "not in a form" in api.post(address, files={"photo": photo}).json()["detail"]
    assert api.post(address, content=bytes(MAX_BYTES + 1)).status_code == 413

    train(db, study_id, preset="paper")
    assert api.post(address, content=photo).json()["model_id"] == answer["model_id"] + 1
    with db.write() as session:
        erasure.erase(session, study_id)
    assert api.post(address, content=photo).status_code == 409


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        ({"face_found": False}, "No face found"),
        ({"unusual": True}, "Unlike the study's faces"),
        ({"group_disagrees": True}, "one says 20.4, the other 13-19"),
    ],
)
def test_each_mark_is_put_in_words(mark, words):
    def card(**marks):
        plain = {"face_found": True, "unusual": False, "group_disagrees": False}
        face = Estimate("a", 20.4, 17, 24, "13-19", 1, **plain | marks, group_probabilities=None)
        return environment().get_template("predict/faces.html").render(faces=[(face, "")])

    assert words in card(**mark)
    assert words not in card()

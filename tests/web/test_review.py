import re

import pytest
from PIL import Image

from agelens.jobs.inline import finish
from agelens.services import features, queue, review
from tests.support.pictures import saved
from tests.support.site import signed_in
from tests.support.sketch_study import add_sketch_study

pytestmark = pytest.mark.both_databases
WALL = ("100% <b>café.jpg", saved(Image.new("RGB", (80, 60), "teal")))


@pytest.fixture
def study(db):
    """Two faces and a photo with none."""
    return add_sketch_study(db, 2, faces="largest", extra=[WALL], design="survey")


def listed(admin, study_id, **query):
    page = admin.get(f"/studies/{study_id}/review", params=query)
    assert page.status_code == 200
    assert "<b>" not in page.text
    return [int(face) for face in re.findall(r'<li id="face-(\d+)"', page.text)]


def change(client, study_id, face_id, setting, value):
    address = f"/studies/{study_id}/review/{face_id}/{setting}"
    return client.post(address, data={"value": value}, headers={"HX-Request": "true"})


def test_lists_pages_and_search(admin, study, monkeypatch):
    study_id, ids = study
    assert listed(admin, study_id) == ids
    assert listed(admin, study_id, show="no-face") == ids[2:]
    assert listed(admin, study_id, show="excluded") == []
    assert listed(admin, study_id, search="%") == ids[2:]
    assert listed(admin, study_id, search=" CAFe\u0301") == ids[2:]
    assert listed(admin, study_id, search="<b>none") == []
    monkeypatch.setattr(review, "PAGE_SIZE", 2)
    assert listed(admin, study_id, page=2) == listed(admin, study_id, page=10**30) == ids[2:]
    assert admin.get(f"/studies/{study_id}/review?show=other").is_client_error


def test_switching_to_the_whole_photo_changes_picture_and_features(admin, db, study):
    study_id, (face, *_) = study

    def in_use():
        finish(db, study_id)
        with db.read() as session:
            vector = features.load_matrix(session, study_id, [face]).vectors[0]
        return admin.get(f"/studies/{study_id}/faces/{face}/image").content, vector.tobytes()

    cropped = in_use()
    assert "Use crop" in change(admin, study_id, face, "whole", True).text
    assert listed(admin, study_id, show="switched") == [face]
    assert all(whole != crop for whole, crop in zip(in_use(), cropped, strict=True))
    change(admin, study_id, face, "whole", False)
    assert in_use() == cropped


def test_an_excluded_face_leaves_the_queue_until_it_is_restored(admin, db, study):
    study_id, ids = study
    for excluded, faces_to_rate in ((True, 2), (True, 2), (False, 3)):
        change(admin, study_id, ids[2], "excluded", excluded)
        with db.read() as session:
            assert queue.open_slots(session, study_id) == 10 * faces_to_rate
        assert listed(admin, study_id, show="excluded") == ids[faces_to_rate:]


def test_what_cannot_be_changed(app, admin, db, study):
    study_id, ids = study
    other, _ = add_sketch_study(db, 1, name="other")
    researcher = signed_in(app, "researcher", studies=[study_id])
    assert change(admin, study_id, ids[2], "whole", False).status_code == 409
    assert change(admin, other, ids[0], "excluded", True).status_code == 404
    assert change(researcher, study_id, ids[0], "excluded", True).status_code == 403

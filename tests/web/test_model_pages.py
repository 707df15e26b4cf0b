import csv
import io

import pytest
from sqlalchemy import select

from agelens.db.tables import AuditEntry, Face
from agelens.errors import UserError
from agelens.jobs.inline import finish
from agelens.model_file import SavedModel
from agelens.services import studies
from agelens.services.models import accuracy, erasure, history
from agelens.services.training import train
from tests.support.site import api_client, signed_in
from tests.support.trained_study import add_trainable_study

NO_GROUPS = {"age_group_bounds": (110,)}


def chart_rows(client, study, name, **options):
    response = client.get(f"/studies/{study.id}/charts/{name}.csv", params=options)
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_pages_say_what_is_missing_before_a_model(db, admin):
    study, _ = add_trainable_study(db, 5, 5)
    for page in ("model", "model/history", "predict"):
        assert "No model" in admin.get(f"/studies/{study.id}/{page}").text
    for page in ("model/settings", "model/by-metadata"):
        assert "no model yet" in admin.get(f"/studies/{study.id}/{page}").text
    assert admin.post(f"/studies/{study.id}/predict", content=b"x").status_code == 409


def test_an_admin_retrains_focuses_compares_and_rolls_back(db, admin):
    study, _ = add_trainable_study(db, design="learn", settings=NO_GROUPS)
    model = f"/studies/{study.id}/model"
    admin.post(f"{model}/train")
    finish(db, study.id)
    with db.read() as session:
        first = history.require_active(session, study.id)
    assert f"{first.scores['overall']['mae']:.2f} years" in admin.get(model).text
    assert len(chart_rows(admin, study, "model-predicted")) == 60
    assert chart_rows(admin, study, "model-learning")[-1]["ratings"] == "180"

    form = {"focus_age": "40", "prior_study_id": "", "retrain": "true"}
    assert admin.post(f"{model}/settings", data=form | {"focus_age": "200"}).status_code == 422
    assert "Saved." in admin.post(f"{model}/settings", data=form).text
    finish(db, study.id)
    with db.read() as session:
        assert not studies.get(session, study.id).settings.auto_retrain
    focused = chart_rows(admin, study, "model-focus")
    assert {row["model"] for row in focused} == {"Focus on 40", "No focus"}

    assert "focus on 40" in admin.get(f"{model}/history").text
    compared = chart_rows(admin, study, "model-comparison", runs=f"{first.id},{first.id + 1}")
    assert [row["group"] for row in compared[:2]] == ["All ages"] * 2
    assert admin.get(f"{model}/history?compare=99").status_code == 404
    assert admin.get(f"{model}/history?compare=-1").status_code == 422
    assert f"Model {first.id} is in service" in admin.post(f"{model}/{first.id}/activate").text


@pytest.mark.both_databases
def test_uneven_accuracy_shows_by_metadata_imported_after_training(db, admin):
    study, _ = add_trainable_study(db, 100, 100, ratings=8, settings=NO_GROUPS)
    train(db, study.id)
    assert "Import metadata" in admin.get(f"/studies/{study.id}/model/by-metadata").text
    faces = chart_rows(admin, study, "model-predicted")
    misses = [abs(float(face["predicted"]) - float(face["perceived"])) for face in faces]
    with db.write() as session:
        for face_id, miss in zip(study.face_ids, misses, strict=True):
            extra = {"light": "<b>dim" if miss > 3 else "good", "site": "one"}
            session.get(Face, face_id).extra = extra

    dim, good = chart_rows(admin, study, "model-metadata", column="light")
    assert (dim["group"], int(dim["faces"]) + int(good["faces"])) == ("<b>dim", 100)
    assert float(dim["mae_low"]) > float(good["mae_high"])
    card = f"/studies/{study.id}/model/by-metadata"
    assert "<b>" not in admin.get(card).text
    for column in ("site", "unknown"):
        assert "needs two of its values" in admin.get(card, params={"column": column}).text


def test_a_researcher_reads_and_downloads_but_changes_nothing(db, app):
    prior, _ = add_trainable_study(db, 12, 12, name="confidential")
    settings = NO_GROUPS | {"prior_study_id": prior.id}
    study, _ = add_trainable_study(db, 12, 12, settings=settings)
    train(db, study.id)
    researcher, model = signed_in(app, "researcher", studies=[study.id]), "/studies/2/model"
    assert "Retrain<" not in researcher.get(model).text
    assert "confidential" not in researcher.get(f"{model}/settings").text
    for action in ("train", "settings", "1/activate"):
        assert researcher.post(f"{model}/{action}").status_code == 403

    assert SavedModel.from_bytes(researcher.get(f"{model}/1/file").content).about.n_rated == 12
    with db.write() as session:
        logged = session.scalar(select(AuditEntry).where(AuditEntry.action == "exported"))
        erasure.erase(session, study.id)
    assert (logged.actor, logged.detail["what"]) == ("researcher", "model")
    assert researcher.get(f"{model}/1/file").status_code == 409
    assert "Erased: scores only" in researcher.get(f"{model}/history").text


def test_training_and_history_over_the_api(db, app):
    study, _ = add_trainable_study(db, 12, 12, settings=NO_GROUPS)
    api, base = api_client(app, "admin"), f"/api/v1/studies/{study.id}"
    assert api.post(f"{base}/train", json={"preset": "best"}).status_code == 422
    started = [api.post(f"{base}/train"), api.post(f"{base}/train", json={"preset": "paper"})]
    assert [(each.status_code, each.json()["state"]) for each in started] == [(202, "waiting")] * 2
    finish(db, study.id)

    first, second = api.get(f"{base}/models").json()["items"]
    assert (first["preset"], second["preset"], second["active"]) == ("default", "paper", True)
    assert first["scores"]["overall"]["n_faces"] == 12
    assert api.post(f"{base}/models/{first['id']}/activate").json()["active"]
    assert SavedModel.from_bytes(api.get(f"{base}/models/{first['id']}/file").content).ages.warped


@pytest.mark.both_databases
def test_a_sample_of_a_paired_study_holds_both_conditions(db):
    study, _ = add_trainable_study(db, settings=NO_GROUPS)
    train(db, study.id)
    with db.read() as session:
        sample = accuracy.held_out(session, history.active(session, study.id), Face.id, about=30)
    odd = sum(face.id % 2 for face in sample)
    assert (len(sample), odd) == pytest.approx((30, 15), abs=2)


def test_a_failure_stays_in_view_until_it_is_dismissed(admin, db):
    with db.write() as session:
        study = studies.create(session, name="empty", features="lbp")
        job = history.request_training(session, study.id)
    with pytest.raises(UserError):
        finish(db, study.id)
    strip = f"/studies/{study.id}/activity"
    assert "Retrain failed" in admin.get(strip).text
    admin.post(f"/jobs/{job.id}/cancel")
    assert "Retrain failed" not in admin.get(strip).text
    assert "Too few ratings" in admin.get("/jobs").text

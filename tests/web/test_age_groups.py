import csv
import io
import unicodedata

import numpy as np
import pytest
from sqlalchemy import delete, select, update

from agelens.db.tables import Face, FaceName, Prediction
from agelens.jobs.inline import finish
from agelens.services.age_groups import age_check, clusters, overview
from agelens.services.analysis.update import analyse
from agelens.services.training import train
from tests.support.grouped_study import add_grouped_study
from tests.support.rated_study import add_study
from tests.support.site import signed_in

TABS = ("", "/clusters", "/check")


@pytest.fixture
def study(db):
    study = add_grouped_study(db)
    train(db, study.id)
    return study


def page(client, study, tab="", **query):
    response = client.get(f"/studies/{study.id}/age-groups{tab}", params=query)
    assert response.status_code == 200
    assert "<b>é" not in response.text
    assert "nan" not in response.text.lower().split()
    return response.text


def chart_rows(client, study, name, **query):
    response = client.get(f"/studies/{study.id}/charts/{name}.csv", params=query)
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_before_training_each_tab_says_what_is_missing(db, admin):
    study = add_study(db, [0], [30])
    assert "No model yet" in page(admin, study)
    assert "No model yet" in page(admin, study, "/clusters", face=1)
    assert "Nothing to check yet" in page(admin, study, "/check")


@pytest.mark.both_databases
def test_accuracy_and_disagreements_are_those_of_the_stored_predictions(db, admin, study):
    with db.write() as session:
        run = overview.classifier(session, study.id)
        # The ends of a group, and the oldest group, which has no upper end.
        for index, group, age in [
            (2, "10-24", 25),
            (3, "10-24", 10),
            (4, "45+", 3),
            (5, "45+", 99),
        ]:
            own = Prediction.face_id == study.face_ids[index]
            session.execute(update(Prediction).where(own).values(age_group=group, age=age))
        stored = session.scalars(select(Prediction)).all()
        found = overview.disagreements(session, run)
    differing = [p for p in stored if run.groups.labels[run.groups.assign(p.age)] != p.age_group]
    assert (found.count, found.total) == (len(differing), 60)
    assert found.widest[0].id == study.face_ids[4]

    text = page(admin, study)
    assert "0-9 has 2" in text
    assert f"For {len(differing)} of 60 faces" in text
    for kind in ("local", "global"):
        rows = chart_rows(admin, study, "age-group-confusion", kind=kind)
        counts = np.array([int(row["faces"]) for row in rows]).reshape(4, 4)
        assert counts.sum(axis=1).tolist() == [2, 13, 20, 25]
        assert np.trace(counts) == run.report.accuracy[kind].exact.count > 30
    assert "two models disagree" in page(admin, study, "/clusters", face=study.face_ids[4])


@pytest.mark.both_databases
def test_clusters_follow_a_chosen_face_and_forget_a_removed_one(db, admin, study):
    with db.write() as session:
        run = overview.classifier(session, study.id)
        index = len(run.report.clusters) - 1
        typical, erased, excluded = run.report.clusters[index].typical_faces[:3]
        session.execute(delete(Face).where(Face.id == erased))
        session.execute(update(Face).where(Face.id == excluded).values(excluded=True))
        placement = clusters.place(session, study.id, run, typical)
        strip = clusters.strips(session, run)[index]
        session.add(FaceName(study_id=study.id, name=placement.face.name, face_id=typical))
    assert strip in [each.strip for each in placement.nearest]
    assert all(each.to_subspace <= each.to_centroid for each in placement.nearest)
    assert not {erased, excluded} & set(strip.faces)

    typed = unicodedata.normalize("NFD", f" {placement.face.name} ")
    assert "Clusters nearest to" in page(admin, study, "/clusters", name=typed)
    assert "no face named" in page(admin, study, "/clusters", name="other.jpg")
    foreign = add_study(db, [0], [30], name="other").face_ids[0]
    assert "no such face" in page(admin, study, "/clusters", face=foreign)


@pytest.mark.both_databases
def test_the_raters_check_is_counted_by_hand(db, admin):
    faces = {"real_age": [15, 17, 20, 20, 40, None], "person": [None, None, "a", "a", "b", None]}
    study = add_study(db, np.arange(6), [16, 26, 22, 30, 41, 12], faces=faces)
    analyse(db, study.id)
    with db.read() as session:
        (comparison,) = age_check.comparisons(session, study.id)
    assert comparison.key == "raters-real"
    assert sorted(comparison.person[comparison.person < 0]) == [-1, -1]
    assert len(set(comparison.person[comparison.truth >= 18])) == 2

    text = page(admin, study, "/check")
    assert "1 of 2 faces" in text
    assert "1 of 3 faces" in text
    assert "0 of 2 faces" in page(admin, study, "/check", challenge_age=27)
    assert "no face is of that age" in page(admin, study, "/check", legal_age=10)
    assert "cannot be under the legal age" in page(admin, study, "/check", legal_age=30)
    at_25 = [row for row in chart_rows(admin, study, "age-check") if row["challenge_age"] == "25"]
    assert [float(row["percent"]) for row in at_25] == [50, 33.3]


def test_the_models_check_uses_real_age_where_known_and_says_so(db, admin, study):
    with db.read() as session:
        found = {each.key: each for each in age_check.comparisons(session, study.id)}
        held_out = session.scalars(select(Prediction.out_of_fold)).all()
    real, perceived = found["model-real"], found["model-perceived"]
    assert (real.truth.min(), perceived.truth.min()) == (7, 6)
    assert sorted([*real.estimate, *perceived.estimate]) == sorted(held_out)
    text = page(admin, study, "/check")
    assert "The model against real age" in text
    assert "The model against perceived age" in text


def test_an_admin_changes_the_groups_and_a_researcher_only_reads(db, app, admin, study):
    address = f"/studies/{study.id}/age-groups"
    researcher = signed_in(app, "researcher", studies=[study.id])
    form = {"bounds": "0, 40+", "source": "real"}
    assert all("Save" not in page(researcher, study, tab) for tab in TABS)
    assert researcher.post(address, data=form).status_code == 403
    assert "18 follows 40" in admin.post(address, data=form | {"bounds": "40 18"}).text

    assert "Retraining applies them" in admin.post(address, data=form).text
    finish(db, study.id)
    text = page(admin, study)
    assert "grouped by real age" in text
    assert "Retraining applies them" not in text
    with db.read() as session:
        assert overview.classifier(session, study.id).report.counts == [14, 16]
        assert set(session.scalars(select(Prediction.age_group))) >= {"0-39", "40+"}

    admin.post(address, data=form | {"bounds": "100"})
    finish(db, study.id)
    assert "100+ has 0" in page(admin, study)
    assert "100+ has 0" in page(admin, study, "/clusters", face=study.face_ids[0])

import numpy as np
import pytest
from sqlalchemy import func, insert, select

from agelens.db.tables import (
    FaceStatistics,
    ModelRun,
    Prediction,
    Rater,
    RaterStatistics,
    Trial,
)
from agelens.errors import NotFound
from agelens.services import audit, quality, queue, studies
from agelens.services.analysis import stored
from agelens.services.analysis.labels import load_labels
from agelens.services.analysis.update import analyse, refresh
from tests.support.crowds import HONEST, deal, guess, spoil
from tests.support.rated_study import add_study

pytestmark = pytest.mark.both_databases


def spoilt_study(db, n_faces=30, per_face=10, **settings):
    """Ten raters of 30 faces each, of whom one answers at random and one with a constant."""
    rng = np.random.default_rng(0)
    looks = rng.uniform(3, 70, n_faces)
    face, rater = deal(rng, n_faces, per_face, per_rater=30)
    crowd = spoil(rng, face, guess(rng, looks[face], rater), rater)
    study = add_study(db, *crowd.arrays, settings=settings)
    careless = [study.rater_ids[index] for index in np.flatnonzero(crowd.kind != HONEST)]
    return study, crowd, careless, looks


def excluded(db):
    with db.read() as session:
        rows = session.execute(select(Rater.id, Rater.excluded).where(Rater.excluded.is_not(None)))
        return dict(rows.all())


def flags(db):
    with db.read() as session:
        return {
            row.rater_id: row.flags for row in session.scalars(select(RaterStatistics)) if row.flags
        }


def n_counted(db, study):
    refresh(db, study.id)
    with db.read() as session:
        return stored.get(session, study.id, "summary").value["n_ratings"]


def test_careless_raters_leave_every_statistic_and_free_their_slots(db):
    study, crowd, careless, _ = spoilt_study(db)

    analyse(db, study.id)

    assert excluded(db) == dict.fromkeys(careless, "auto")
    assert sorted(flag for each in flags(db).values() for flag in each) == ["constant", "random"]
    honest = crowd.kind[crowd.rater] == HONEST
    with db.read() as session:
        assert stored.is_current(session, study.id)
        first = session.get(FaceStatistics, study.face_ids[0])
        assert first.perceived_age == pytest.approx(crowd.age[honest & (crowd.face == 0)].mean())
        assert load_labels(session, study.id, study.face_ids).n.tolist() == [8] * 30
        assert stored.get(session, study.id, "reliability").value["n_raters"] == 8
        assert queue.open_slots(session, study.id) == 60
        assert session.scalar(select(func.count(Trial.id))) == 300
        logged = audit.entries(session, study_id=study.id)[0]
        assert (logged.actor, logged.action) == (audit.SYSTEM, "rater excluded")


def test_an_admins_reversal_outlasts_every_later_screening(db):
    study, _, careless, _ = spoilt_study(db)
    analyse(db, study.id)

    with db.write() as session:
        quality.set_rater_excluded(session, study.id, careless[0], False, actor="ada")
        # As from a screening that read the ratings just before the click.
        quality.exclude_automatically(session, study.id, careless[0], ["random"])

    assert n_counted(db, study) == 270
    assert excluded(db) == {careless[1]: "auto"}
    assert careless[0] in flags(db)


def test_switching_off_automatic_exclusion_leaves_only_flags_and_the_admins_choices(db):
    study, _, careless, _ = spoilt_study(db)
    analyse(db, study.id)

    with db.write() as session:
        quality.set_rater_excluded(session, study.id, careless[0], True, actor="ada")
        studies.change_settings(session, study.id, {"auto_exclude": False}, actor="ada")

    assert n_counted(db, study) == 270
    assert excluded(db) == {careless[0]: "admin"}
    assert set(flags(db)) == set(careless)


def test_with_one_rating_a_face_a_new_model_exposes_the_random_rater(db):
    study, _, careless, looks = spoilt_study(db, n_faces=300, per_face=1)
    assert n_counted(db, study) == 270
    with db.write() as session:
        counts = {"revision": 0, "n_faces": 300, "n_rated": 300, "n_ratings": 300}
        run = ModelRun(study_id=study.id, active=True, preset="default", extractor="x", **counts)
        session.add(run)
        session.flush()
        useless_in_sample = {"run_id": run.id, "age": 30, "low": 0, "high": 99}
        rows = zip(study.face_ids, looks, strict=True)
        session.execute(
            insert(Prediction),
            [{**useless_in_sample, "face_id": face, "out_of_fold": age} for face, age in rows],
        )

    assert n_counted(db, study) == 240
    assert set(excluded(db)) == set(careless)


def test_a_ratings_exclusion_and_its_raters_are_independent(db):
    study = add_study(db, [0, 1, 2], [20, 30, 40], [0, 0, 0])
    [rater] = study.rater_ids
    with db.read() as session:
        trial = session.scalar(select(Trial.id).limit(1))

    for change, target, excluded, expected in [
        (quality.set_rating_excluded, trial, True, 2),
        (quality.set_rater_excluded, rater, True, 0),
        (quality.set_rater_excluded, rater, False, 2),
        (quality.set_rater_excluded, rater, True, 0),
        (quality.set_rating_excluded, trial, False, 0),
        (quality.set_rater_excluded, rater, False, 3),
    ]:
        with db.write() as session:
            change(session, study.id, target, excluded, actor="ada")
        assert n_counted(db, study) == expected

    with db.read() as session:
        assert sum(entry.actor == "ada" for entry in audit.entries(session)) == 6


def test_speed_and_failed_checks_only_advise(db):
    rng = np.random.default_rng(1)
    face, rater = deal(rng, 25, per_face=4, per_rater=25)
    age = guess(rng, 20.0 + 2 * face, rater)
    age[face == 0] = [20, 36, 35, 22]
    trials = {
        "kind": np.where(face == 0, "check", "main"),
        "response_ms": np.where(rater, 1800, 350),
    }
    study = add_study(db, face, age, rater, faces={"check_age": [20] + [None] * 24}, trials=trials)

    analyse(db, study.id)

    assert excluded(db) == {}
    assert flags(db) == {
        study.rater_ids[0]: {"too_fast": "Took under 0.7 seconds on 24 of 24 faces."},
        study.rater_ids[1]: {"failed_checks": "Missed 1 of 1 check faces by more than 15 years."},
    }


def test_another_studys_raters_and_ratings_cannot_be_reached(db):
    theirs, ours = add_study(db, [0], [20], [0], name="theirs"), add_study(db, [], [])
    with db.write() as session:
        trial = session.scalar(select(Trial.id))
        with pytest.raises(NotFound):
            quality.set_rater_excluded(session, ours.id, theirs.rater_ids[0], True, actor="ada")
        with pytest.raises(NotFound):
            quality.set_rating_excluded(session, ours.id, trial, True, actor="ada")

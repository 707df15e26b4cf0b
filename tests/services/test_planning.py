from collections import Counter

import numpy as np
import pytest
from sqlalchemy import insert, select, update

from agelens.db.tables import Face, ModelRun, Prediction, QueueEntry, Trial
from agelens.errors import Conflict, InvalidInput, NotEnoughData
from agelens.services import planning, queue, studies
from tests.support.rating import Person, add_study, assert_queue_is_sound, counted
from tests.support.vectors import add_vectors, faces

pytestmark = pytest.mark.both_databases


def _study(db, size, design, **settings):
    study_id, code = add_study(db, size, design=design, **settings)
    count = size if isinstance(size, int) else len(size)
    return study_id, code, add_vectors(db, study_id, faces(count).features)


def _entries(db, study_id):
    with db.read() as session:
        return session.scalars(select(QueueEntry).filter_by(study_id=study_id)).all()


def _change(db, study_id, statement):
    with db.write() as session:
        session.execute(statement)
        studies.data_changed(session, study_id)


def test_paper_queues_its_representatives_once_and_replaces_an_excluded_one(db):
    study_id, _, _ = _study(db, 60, "paper", representatives=12, ratings_per_face=3)
    assert planning.plan(db, study_id) == "Queued 36 ratings."
    assert planning.plan(db, study_id) is None
    entries = _entries(db, study_id)
    assert [(entry.strategy, entry.target) for entry in entries] == [("clusters", 3)] * 12
    assert all(entry.reason.startswith("Represents") for entry in entries)

    _change(db, study_id, update(Face).filter_by(id=entries[0].face_id).values(excluded=True))
    assert planning.plan(db, study_id) == "Queued 3 ratings."


def test_learn_opens_with_representatives_then_a_panel_and_stays_ahead_of_the_raters(db):
    study_id, _, _ = _study(db, 400, "learn", budget=650)
    planning.plan(db, study_id)
    assert planning.plan(db, study_id) is None
    entries = sorted(_entries(db, study_id), key=lambda entry: entry.priority)
    strategies = Counter(entry.strategy for entry in entries)
    assert list(strategies) == ["clusters", "panel", "variance"]
    assert (strategies["clusters"], strategies["panel"]) == (50, 50)
    assert all(entry.target >= 3 for entry in entries if entry.strategy == "panel")
    assert sum(entry.target for entry in entries) == 500


def test_raters_spend_a_learn_budget_exactly(db):
    study_id, code, _ = _study(db, 30, "learn", budget=60)
    while planning.plan(db, study_id) or sum(counted(db).values()) < 60:
        assert Person(db, code).rate_all()
    assert sum(counted(db).values()) == 60
    assert_queue_is_sound(db, study_id)


def test_slots_that_need_a_second_rater_do_not_starve_the_first(db):
    study_id, _, ids = _study(db, 140, "learn", budget=1400)
    with db.write() as session:
        queue.add(session, study_id, [queue.Pick(i, 9, "panel", "", 1) for i in ids[:100]])
    assert planning.plan(db, study_id) is None
    rows = [{"study_id": study_id, "face_id": face, "age": 30} for face in ids[:100]]
    _change(db, study_id, insert(Trial).values(rows))
    planning.plan(db, study_id)
    assert len(_entries(db, study_id)) > 130


def test_rated_excluded_and_check_faces_are_never_chosen(db):
    columns = [{"excluded": n < 3, "check_age": 30 if 3 <= n < 6 else None} for n in range(12)]
    study_id, _, ids = _study(db, columns, "learn", budget=40)
    _change(db, study_id, insert(Trial).values(study_id=study_id, face_id=ids[6], age=30))
    assert set(planning.choose(db, study_id)) == {f"secret-{n}.jpg" for n in range(7, 12)}
    assert planning.choose(db, study_id) == []
    planning.plan(db, study_id)
    entries = _entries(db, study_id)
    assert {entry.face_id for entry in entries} == set(ids[6:])
    assert sum(entry.target - entry.taken for entry in entries) == 40


def test_a_choice_on_request_replaces_the_automatic_one_only_until_someone_rates(db):
    study_id, code, _ = _study(db, 30, "paper", ratings_per_face=1)
    planning.plan(db, study_id)
    first = planning.choose(db, study_id, count=5)
    assert planning.plan(db, study_id) is None
    assert len(Person(db, code).rate_all()) == 5
    second = planning.choose(db, study_id, count=5, strategy="variance")
    assert len({*first, *second}) == len(_entries(db, study_id)) == 10


def test_a_focus_draws_ratings_to_faces_predicted_near_it(db):
    ages, near = faces(150).ages, []
    for name, focus in (("plain", None), ("focused", 8)):
        study_id, _, ids = _study(db, 150, "learn", name=name, focus_age=focus)
        with db.write() as session:
            sizes = dict.fromkeys(("revision", "n_faces", "n_rated", "n_ratings"), 0)
            run = ModelRun(study_id=study_id, active=True, preset="default", extractor="", **sizes)
            session.add(run)
            session.flush()
            session.add_all(
                Prediction(run_id=run.id, face_id=id_, age=age, low=age, high=age)
                for id_, age in zip(ids, ages.tolist(), strict=True)
            )
        planning.choose(db, study_id, count=30, strategy="variance")
        chosen = np.isin(ids, [entry.face_id for entry in _entries(db, study_id)])
        near.append(np.sum(ages[chosen] < 16))
    assert near[1] > near[0]


def test_a_choice_that_cannot_be_made_says_why(db):
    survey, _, _ = _study(db, 3, "survey")
    with db.write() as session:
        empty = studies.create(session, name="empty", features="lbp").id
    assert planning.plan(db, empty) is None
    with pytest.raises(Conflict, match="A survey rates every face"):
        planning.choose(db, survey)
    with pytest.raises(NotEnoughData, match="no faces yet"):
        planning.choose(db, empty)
    for count in (0, planning.MAX_COUNT + 1):
        with pytest.raises(InvalidInput, match="from 1 to 10,000"):
            planning.choose(db, empty, count=count)

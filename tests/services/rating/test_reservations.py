import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from agelens.clock import now
from agelens.db.tables import Rater, Trial
from agelens.errors import Conflict, NotFound
from agelens.services import quality, queue, studies
from agelens.services.rating import reservations
from tests.support.rating import Person, add_study, assert_queue_is_sound, counted, queue_all

pytestmark = pytest.mark.both_databases


def walk_away(db, person):
    with db.write() as session:
        an_hour_ago = now() - timedelta(hours=1)
        session.execute(update(Rater).filter_by(id=person.id).values(last_seen_at=an_hour_ago))


def stored(db, trial):
    with db.read() as session:
        return session.get(Trial, trial.id)


def test_sixteen_raters_at_once_store_exactly_the_target(db):
    study_id, code = add_study(db, 32, ratings_per_face=3)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: Person(db, code).rate_all(), range(16)))
    assert sorted(counted(db).values()) == [3] * 32
    assert_queue_is_sound(db, study_id)


def test_a_reload_gives_the_same_three_trials(db):
    person = Person(db, add_study(db, 10)[1])
    hand = person.hand()
    assert [trial.position for trial in hand.trials] == [1, 2, 3]
    assert person.hand() == hand


def test_an_answer_sent_twice_is_stored_once(db):
    person = Person(db, add_study(db, 10)[1])
    trial = person.hand().trials[0]
    assert person.answer(trial, 30) == person.answer(trial, 99)
    assert counted(db).total() == 1
    assert stored(db, trial).age == 30


def test_nobody_answers_anothers_trial(db):
    _, code = add_study(db, 10)
    with pytest.raises(NotFound):
        Person(db, code).answer(Person(db, code).hand().trials[0])


def test_faces_that_are_only_reserved_mean_waiting_not_finished(db):
    _, code = add_study(db, 2, ratings_per_face=1)
    first, second = Person(db, code), Person(db, code)
    first.hand()
    assert second.hand().status == "waiting"
    first.rate_all()
    assert second.hand().status == "finished"


def test_a_dropouts_faces_go_to_the_next_rater_and_a_late_answer_is_kept(db):
    study_id, code = add_study(db, 2, ratings_per_face=1)
    dropout = Person(db, code)
    late = dropout.hand().trials[0]
    walk_away(db, dropout)
    assert len(Person(db, code).rate_all()) == 2
    dropout.answer(late, 41)
    assert (stored(db, late).age, stored(db, late).excluded) == (41, "late")
    assert counted(db).total() == 2
    assert_queue_is_sound(db, study_id)


def test_a_late_answer_counts_if_the_face_still_has_room(db):
    study_id, code = add_study(db, 3, ratings_per_face=1)
    person = Person(db, code)
    held = person.hand().trials
    walk_away(db, person)
    with db.write() as session:
        assert reservations.expire_in_study(session, study_id) == 3
    hand = person.answer(held[0])
    assert counted(db) == {held[0].face_id: 1}
    assert {trial.id for trial in hand.trials} == {held[1].id, held[2].id}


def test_undo_amends_the_row_of_the_last_answer_only(db):
    person = Person(db, add_study(db, 2, ratings_per_face=1)[1])
    first, second = person.rate_all()
    person.amend(second, 55)
    assert (stored(db, second).age, stored(db, second).previous_face_id) == (55, first.face_id)
    assert counted(db).total() == 2
    with pytest.raises(Conflict):
        person.amend(first, 55)


def test_a_face_that_nobody_can_rate_is_set_aside(db):
    _, code = add_study(db, 1)
    shown = [len(Person(db, code).rate_all(lambda trial: None)) for _ in range(5)]
    assert shown == [1, 1, 1, 0, 0]


def test_a_learn_study_stops_at_its_budget(db):
    study_id, code = add_study(db, 20, design="learn", budget=25)
    queue_all(db, study_id, target=5)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Person(db, code).rate_all(), range(4)))
    assert counted(db).total() == 25
    assert Person(db, code).hand().status == "finished"


def test_a_lone_rater_waits_for_the_planner_only_while_it_has_budget_to_plan(db):
    study_id, code = add_study(db, 5, design="learn", budget=6)
    person = Person(db, code)
    assert person.hand().status == "waiting"
    with db.write() as session:
        queue.add(session, study_id, [queue.Pick(face, 3, "panel", "") for face in (1, 2)])
    assert len(person.rate_all()) == 2
    assert person.hand().status == "finished"


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_stopping_a_study_keeps_the_answer_in_flight(db, state):
    study_id, code = add_study(db, 10)
    person = Person(db, code)
    trial = person.hand().trials[0]
    with db.write() as session:
        studies.set_state(session, study_id, state, actor="test")
    assert person.answer(trial).status == state
    assert counted(db).total() == 1
    assert_queue_is_sound(db, study_id)


@pytest.mark.parametrize("seed", range(6))
def test_the_queue_stays_sound_whatever_happens(db, seed):
    rng = random.Random(seed)
    design = ("survey", "learn")[seed % 2]
    study_id, code = add_study(db, 12, design=design, ratings_per_face=2, budget=20)
    queue_all(db, study_id, target=2)
    people = [Person(db, code) for _ in range(6)]
    dealt = {person: [] for person in people}
    acknowledged = set()
    for _ in range(120):
        person, event = rng.choice(people), rng.random()
        age = None if rng.random() < 0.3 else 30
        if event < 0.25 or not dealt[person]:
            dealt[person] += person.hand().trials
        elif event < 0.6:
            person.answer(trial := rng.choice(dealt[person]), age)
            acknowledged.add(trial.id)
        elif event < 0.85:
            answered = [stored(db, trial) for trial in dealt[person] if trial.id in acknowledged]
            if answered:
                person.amend(max(answered, key=lambda trial: trial.position), age)
        elif event < 0.98:
            walk_away(db, person)
            with db.write() as session:
                reservations.expire_in_study(session, study_id)
        else:
            with db.write() as session:
                quality.set_rater_excluded(session, study_id, person.id, True, actor="test")
        assert_queue_is_sound(db, study_id)
    with db.read() as session:
        assert session.scalar(select(func.count(Trial.rated_at))) == len(acknowledged)

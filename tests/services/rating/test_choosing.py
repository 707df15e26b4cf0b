import csv
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
from sqlalchemy import select

from agelens.db.tables import Face
from agelens.services import studies
from tests.support.rating import Person, add_study, assert_queue_is_sound, counted
from tests.support.shared import shared_path

pytestmark = pytest.mark.both_databases


def pairs(people):
    return [{"person": f"p{n}", "condition": c} for n in range(people) for c in ("before", "after")]


def faces(db):
    with db.read() as session:
        return {face.id: face for face in session.scalars(select(Face))}


def test_each_rater_gets_every_face_once_in_an_order_of_their_own(db):
    _, code = add_study(db, 20, ratings_per_face=3)
    orders = [tuple(trial.face_id for trial in Person(db, code).rate_all()) for _ in range(3)]
    assert len(set(orders)) == 3
    assert all(sorted(order) == sorted(faces(db)) for order in orders)


def test_thirty_raters_on_london_never_see_both_photos_of_a_person(db):
    with shared_path("data/london/faces.csv").open() as table:
        rows = [{"person": r["person"], "condition": r["condition"]} for r in csv.DictReader(table)]
    study_id, code = add_study(db, rows, ratings_per_face=3)
    with ThreadPoolExecutor(30) as pool:
        sittings = list(pool.map(lambda _: Person(db, code).rate_all(), range(30)))
    by_id = faces(db)
    for sitting in sittings:
        assert len({by_id[trial.face_id].person for trial in sitting}) == len(sitting)
    assert set(counted(db).values()) == {3}
    assert_queue_is_sound(db, study_id)


def test_conditions_are_balanced_within_each_rater_and_over_the_study(db):
    _, code = add_study(db, pairs(20), ratings_per_face=2)
    by_id = faces(db)
    for _ in range(4):
        shown = Counter(by_id[trial.face_id].condition for trial in Person(db, code).rate_all())
        assert shown.total() == 20
        assert abs(shown["before"] - shown["after"]) <= 2
    assert set(counted(db).values()) == {2}


def test_all_of_a_persons_photos_come_with_a_gap(db):
    _, code = add_study(db, pairs(20), same_person="all", person_gap=5)
    by_id = faces(db)
    people = [by_id[trial.face_id].person for trial in Person(db, code).rate_all()]
    assert len(people) >= 35
    assert all(person not in people[n + 1 : n + 6] for n, person in enumerate(people))


def test_practice_checks_and_repeats_stay_out_of_the_count(db):
    settings = {"practice_faces": 2, "faces_per_rater": 20, "repeat_every": 10, "check_every": 10}
    study_id, code = add_study(db, [{}] * 30 + [{"check_age": 5}] * 3, **settings)
    person = Person(db, code)
    sitting = person.rate_all()
    assert Counter(t.kind for t in sitting) == {"practice": 2, "main": 16, "repeat": 2, "check": 2}
    assert [trial.kind for trial in sitting[:2]] == ["practice", "practice"]
    for repeat in (trial for trial in sitting if trial.kind == "repeat"):
        first = next(trial for trial in sitting if trial.face_id == repeat.face_id)
        assert first.kind == "main"
        assert repeat.position - first.position >= 5
    assert counted(db).total() == 16
    assert person.hand().status == "finished"
    assert_queue_is_sound(db, study_id)


def test_an_excluded_face_is_not_dealt(db):
    _, code = add_study(db, [{}, {"excluded": True}])
    assert len(Person(db, code).rate_all()) == 1


def test_an_adaptive_survey_spends_its_ratings_where_people_disagree(db):
    study_id, code = add_study(db, 2, interval_width=6, min_ratings=5, max_ratings=25)
    child, adult = faces(db)
    guesses = {child: cycle([4, 5]), adult: cycle([30, 60])}
    for _ in range(30):
        Person(db, code).rate_all(lambda trial: next(guesses[trial.face_id]))
    assert counted(db) == {child: 5, adult: 25}
    assert_queue_is_sound(db, study_id)


def test_raising_a_surveys_count_reopens_its_faces(db):
    study_id, code = add_study(db, 4, ratings_per_face=1)
    Person(db, code).rate_all()
    with db.write() as session:
        studies.change_settings(session, study_id, {"ratings_per_face": 2}, actor="test")
    assert len(Person(db, code).rate_all()) == 4

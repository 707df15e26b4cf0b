import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import delete, select, update

from agelens.db.tables import Face, FaceStatistics, Import, QueueEntry, Result, Trial
from agelens.jobs import inline
from agelens.services import studies
from agelens.services.analysis import saving, snapshot, stored
from agelens.services.analysis.labels import load_labels
from agelens.services.analysis.update import analyse, refresh
from agelens.survey.curve import paper_sd
from tests.support.crowds import deal, guess, paired_study
from tests.support.rated_study import add_study

pytestmark = pytest.mark.both_databases


def results(db, study):
    with db.read() as session:
        rows = session.scalars(select(Result).where(Result.study_id == study.id))
        found = {row.name: row.value for row in rows}
    json.dumps(found, allow_nan=False)
    return found


def face_statistics(db):
    with db.read() as session:
        return {row.face_id: row for row in session.scalars(select(FaceStatistics))}


def test_only_counted_ratings_make_a_faces_statistics(db):
    study = add_study(
        db,
        face=[0, 0, 0, 0, 0, 0, 0, 1, 2],
        age=[20, 24, 90, 90, 90, 90, 90, 40, 50],
        n_faces=4,
        faces={"excluded": [False, False, True, False]},
        trials={
            "kind": ["main", "main", "repeat", "practice", "main", "main", "main", "main", "main"],
            "excluded": [None, None, None, None, "late", "admin", None, None, None],
        },
    )
    with db.write() as session:
        unfinished = Import(study_id=study.id, kind="ratings", source="x.csv", state="running")
        session.add(unfinished)
        session.flush()
        last = (Trial.age == 90) & (Trial.kind == "main") & Trial.excluded.is_(None)
        session.execute(update(Trial).where(last).values(import_id=unfinished.id))

    assert analyse(db, study.id) == "Analysed 3 ratings of 2 faces."

    twice, once = (face_statistics(db)[face_id] for face_id in study.face_ids[:2])
    assert (twice.n_ratings, twice.perceived_age, twice.adjusted_age) == (2, 22, pytest.approx(22))
    assert twice.sd == pytest.approx(8**0.5)
    assert twice.ci_low < 22 < twice.ci_high
    assert (once.n_ratings, once.perceived_age, once.sd) == (1, 40, None)
    assert len(face_statistics(db)) == 2
    left_out = results(db, study)["summary"]["ratings_excluded"]
    assert left_out == {"rater": 0, "late": 1, "admin": 1, "import": 0}


def test_an_empty_study_says_what_each_statistic_needs(db):
    study = add_study(db, [], [])
    with db.read() as session:
        assert stored.get(session, study.id, "paired").missing == stored.NOT_YET
        assert stored.curve(session, study.id)(35) == pytest.approx(paper_sd(35))

    analyse(db, study.id)

    with db.read() as session:
        assert "person and condition" in stored.get(session, study.id, "paired").missing
        assert "real_age" in stored.get(session, study.id, "age_gap").missing
        assert "repeats" in stored.get(session, study.id, "retest").missing
        assert stored.get(session, study.id, "reliability").value is None
        assert stored.get(session, study.id, "curve").value["age_range"] is None


def test_a_paired_study_gets_every_statistic(db):
    rng = np.random.default_rng(0)
    real_age = rng.uniform(20, 60, 40)
    face, age, rater = paired_study(rng, real_age, effect=-3, n_raters=18)
    previous = np.where(rater == np.roll(rater, 1), np.roll(face, 1), -1)
    again = np.arange(0, len(face), 20)
    rows = np.concatenate([np.arange(len(face)), again])
    study = add_study(
        db,
        face[rows],
        np.concatenate([age, age[again] + 1]),
        rater[rows],
        faces={
            "person": [f"p{index // 2}" for index in range(80)],
            "condition": ["before", "after"] * 40,
            "real_age": np.repeat(real_age, 2),
            "extra": [{"site": "AB"[index < 40], "dose": str(index)} for index in range(80)],
        },
        raters={
            "own_age": np.arange(18) * 3 + 18,
            "answers": [{"Work": ["nurse", "other"][index < 9]} for index in range(18)],
        },
        trials={"previous": previous[rows], "kind": ["main"] * len(face) + ["repeat"] * len(again)},
    )

    analyse(db, study.id)

    found = results(db, study)
    assert [name for name, value in found.items() if "missing" in value] == []
    [paired] = found["paired"]["comparisons"]
    assert (paired["first"], paired["second"], paired["n_persons"]) == ("before", "after", 40)
    assert paired["difference"]["low"] < -3 < paired["difference"]["high"] < 0
    assert paired["means"][paired["persons"].index("p7")][1] == pytest.approx(
        age[face == 15].mean(), abs=0.001
    )
    assert found["retest"]["n_repeats"] == len(again)
    assert found["retest"]["shift"]["value"] == 1
    assert found["reliability"]["n_ratings"] == len(face)
    columns = {split["column"] for split in found["splits"]["splits"]}
    assert columns == {"condition", "real_age", "own_age", "Work", "site", "dose"}
    doses = [group["label"] for group in found["split:face:dose"]["groups"]]
    assert doses == ["0 to 26", "27 to 52", "53 to 79"]

    perceived = np.array([face_statistics(db)[each].perceived_age for each in study.face_ids[:80]])
    raw, adjusted = stored.gaps(found["age_gap"], perceived, np.repeat(real_age, 2))
    assert raw.mean() == pytest.approx(found["age_gap"]["mean"]["value"])
    assert adjusted @ np.repeat(real_age, 2) == pytest.approx(0, abs=1e-6)


def test_refresh_follows_changes_across_batches_and_leaves_other_studies_alone(db, monkeypatch):
    monkeypatch.setattr(saving, "BATCH", 2)
    other = add_study(db, [0], [70], name="other")
    study = add_study(db, range(7), range(20, 27))
    refresh(db, other.id)
    refresh(db, study.id)
    with db.write() as session:
        before = stored.get(session, study.id, "summary").computed_at
    refresh(db, study.id)
    with db.write() as session:
        assert stored.get(session, study.id, "summary").computed_at == before
        session.execute(delete(Trial).where(Trial.age.in_([20, 23, 26])))
        studies.data_changed(session, study.id)
        assert not stored.get(session, study.id, "summary").current

    refresh(db, study.id)

    ages = sorted(row.perceived_age for row in face_statistics(db).values())
    assert ages == [21, 22, 24, 25, 70]


@pytest.mark.parametrize("overtaken", [False, True])
def test_a_change_during_an_analysis_is_not_lost(db, overtaken):
    study = add_study(db, [0, 1], [20, 30])

    def meanwhile(fraction, step):
        if step.startswith("Saving"):
            with db.write() as session:
                session.execute(delete(Face).where(Face.id == study.face_ids[0]))
                session.execute(update(Trial).values(age=35))
                studies.data_changed(session, study.id)
            if overtaken:
                analyse(db, study.id)

    analyse(db, study.id, progress=meanwhile)

    with db.read() as session:
        assert stored.is_current(session, study.id) == overtaken
    assert [row.perceived_age for row in face_statistics(db).values()] == [35 if overtaken else 30]


def test_a_face_whose_interval_is_too_wide_goes_back_in_the_queue(db):
    settings = {"interval_width": 6, "min_ratings": 5, "max_ratings": 15}
    ages = [3, 3, 3, 4, 3, 30, 45, 38, 52, 41]
    study = add_study(db, [0] * 5 + [1] * 5, ages, settings=settings)

    analyse(db, study.id)
    inline.finish(db, study.id)

    with db.read() as session:
        assert list(session.scalars(select(QueueEntry.target).order_by(QueueEntry.face_id))) == [
            5,
            15,
        ]


def test_labels_correct_for_biased_raters_and_follow_the_order_asked(db):
    rng = np.random.default_rng(1)
    looks = rng.uniform(20, 60, 100)
    face, rater = deal(rng, 100, per_face=3, per_rater=30)
    study = add_study(db, face, guess(rng, looks[face], rater, bias_sd=6), rater, n_faces=101)

    with db.read() as session:
        labels = load_labels(session, study.id, study.face_ids[::-1])

    assert labels.n.tolist() == [0] + [3] * 100
    assert np.isnan(labels.adjusted_age[0])
    plain, adjusted = (ages[:0:-1] - looks for ages in (labels.perceived_age, labels.adjusted_age))
    assert adjusted.std() < 0.85 * plain.std()
    assert (labels.worth <= labels.n + 1e-9).all()


@given(st.lists(st.integers(0, 30), unique=True), st.lists(st.integers(-1, 40)))
def test_positions_are_list_indices(ids, wanted):
    found = snapshot.positions(np.array(ids, dtype=int), np.array(wanted, dtype=int))
    assert found.tolist() == [ids.index(each) if each in ids else -1 for each in wanted]


def test_an_analysis_under_way_cannot_bring_back_forgotten_results(db):
    study = add_study(db, [0], [20])

    def erase(fraction, step):
        if step.startswith("Saving"):
            with db.write() as session:
                studies.data_changed(session, study.id)
                saving.forget(session, studies.get(session, study.id))

    analyse(db, study.id, progress=erase)

    assert "summary" not in results(db, study)

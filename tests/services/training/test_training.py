import numpy as np
import pytest
from sqlalchemy import func, select, update

from agelens.db.tables import Face, Job, ModelFile, ModelRun, Prediction
from agelens.errors import Conflict, NotEnoughData, NotFound, UserError
from agelens.jobs.inline import finish
from agelens.learning.results import Report
from agelens.services import job_runs, jobs, studies
from agelens.services.models import erasure, history, storage
from agelens.services.models.draft import Draft
from agelens.services.progress import Cancelled
from agelens.services.training import train
from tests.support.trained_study import add_trainable_study

pytestmark = pytest.mark.both_databases
# One group holds every face, which spares the tests that are not about groups their training.
QUICK = {"age_group_bounds": (110,)}


def quick_study(db, **options):
    settings = QUICK | options.pop("settings", {})
    return add_trainable_study(db, 24, 16, settings=settings, **options)[0]


def in_service(db, study):
    """The active run, its file and its predictions."""
    with db.read() as session:
        run = history.require_active(session, study.id)
        columns = [column for column in Prediction.__table__.c if column.name != "run_id"]
        rows = select(*columns).where(Prediction.run_id == run.id).order_by(Prediction.face_id)
        return run, storage.read_file(session, run), session.execute(rows).all()


def states(db, study):
    with db.read() as session:
        of_study = select(ModelRun.state).where(ModelRun.study_id == study.id)
        return list(session.scalars(of_study.order_by(ModelRun.id)))


def runs_with(db, table):
    with db.read() as session:
        return session.scalar(select(func.count(table.run_id.distinct())))


def when(step, action):
    """A progress callback that acts once, at the named step."""
    pending = [action]

    def progress(fraction, message):
        if message == step and pending:
            pending.pop()()

    return progress


def fail(error):
    def action():
        raise error

    return action


def test_a_run_predicts_every_included_face(db):
    study, ages = add_trainable_study(db, 120, 90, settings={"age_group_bounds": (30, 50)})
    with db.write() as session:
        session.execute(update(Face).where(Face.id == study.face_ids[-1]).values(excluded=True))
    fractions = []

    sentence = train(db, study.id, progress=lambda fraction, step: fractions.append(fraction))

    run, _, rows = in_service(db, study)
    assert (run.n_faces, run.n_rated, run.n_ratings, run.preset) == (119, 90, 270, "default")
    assert f"MAE {Report.from_json(run.scores).overall.mae:.2f} years" in sentence
    assert [row.face_id for row in rows] == study.face_ids[:-1]
    assert np.abs([row.age for row in rows] - ages[:-1]).mean() < 4
    assert all(row.low < row.age < row.high for row in rows)
    assert [row.out_of_fold is not None for row in rows] == [True] * 90 + [False] * 29
    assert {row.age_group for row in rows} == {"0-29", "30-49", "50+"}
    assert np.allclose([sum(row.group_probabilities) for row in rows], 1, atol=1e-3)
    assert fractions == sorted(fractions)


def test_thin_age_groups_follow_the_age_and_say_so(db):
    study = quick_study(db, design="paper")
    train(db, study.id)
    run, _, rows = in_service(db, study)
    assert run.preset == "paper"
    assert "no age group classifier" in run.settings["notes"][0]
    assert {(row.age_group, row.group_probabilities) for row in rows} == {("0-109", None)}


@pytest.mark.parametrize("n_faces", [0, 12])
def test_too_few_ratings_fail_the_job_with_the_reason(db, n_faces):
    study, _ = add_trainable_study(db, n_faces, n_faces // 2)
    with db.write() as session:
        jobs.request(session, study.id, "train")
    with pytest.raises(UserError, match="at least 10 rated faces"):
        finish(db, study.id)
    assert states(db, study) == []
    with db.read() as session, pytest.raises(NotEnoughData):
        history.require_active(session, study.id)


@pytest.mark.parametrize("error", [Cancelled, MemoryError])
def test_a_stopped_run_leaves_the_previous_model_and_nothing_else(db, error):
    study = quick_study(db)
    train(db, study.id)
    run, *bulk = in_service(db, study)
    with pytest.raises(error):
        train(db, study.id, progress=when("Saving the predictions", fail(error)), preset="paper")
    after, *bulk_after = in_service(db, study)
    assert (after.id, bulk_after) == (run.id, bulk)
    assert states(db, study) == ["ready"]
    assert runs_with(db, ModelFile) == 1


def test_a_rerun_clears_a_killed_run_and_equals_an_undisturbed_one(db):
    study = quick_study(db)
    train(db, study.id)
    undisturbed, *bulk = in_service(db, study)
    Draft.begin(db, study.id, None, None).add_file(b"half a model")
    train(db, study.id)
    rerun, *bulk_again = in_service(db, study)
    assert (rerun.scores, bulk_again) == (undisturbed.scores, bulk)
    assert states(db, study) == ["ready", "ready"]


def start_job(db, study, **options):
    with db.write() as session:
        job = jobs.request(session, study.id, "train", **options)
        return job_runs.claim(session, job_runs.Run(job.id, job.attempt), "a worker")


def test_a_job_that_is_run_again_publishes_once(db):
    study = quick_study(db)
    start_job(db, study)
    assert train(db, study.id) == train(db, study.id)
    assert states(db, study) == ["ready"]


def test_a_job_cancelled_at_the_last_moment_is_not_published(db):
    study = quick_study(db)
    job = start_job(db, study)

    def cancel():
        with db.write() as session:
            jobs.cancel(session, job.id)

    with pytest.raises(Cancelled):
        train(db, study.id, progress=when("Saving the predictions", cancel))
    assert states(db, study) == []


def test_old_automatic_runs_keep_only_their_scores(db, monkeypatch):
    monkeypatch.setattr(storage, "KEPT_AUTOMATIC", 1)
    study = quick_study(db)
    train(db, study.id)
    for _ in range(3):
        with db.write() as session:
            jobs.request(session, study.id, "train", automatic=True)
        finish(db, study.id)
    assert states(db, study) == ["ready", "pruned", "ready", "ready"]
    assert runs_with(db, ModelFile) == runs_with(db, Prediction) == 3
    with db.write() as session:
        pruned = history.runs(session, study.id)[2]
        assert pruned.scores["overall"]["mae"] > 0
        with pytest.raises(Conflict, match="Only the scores"):
            history.activate(session, study.id, pruned.id, actor="admin")


def test_rolling_back_restores_a_model_with_its_predictions(db):
    study, other = quick_study(db), quick_study(db, name="other")
    train(db, study.id)
    first, *bulk = in_service(db, study)
    train(db, study.id, preset="paper")
    assert list(in_service(db, study)[1:]) != bulk
    with db.write() as session:
        history.activate(session, study.id, first.id, actor="admin")
        assert [run.active for run in history.runs(session, study.id)] == [False, True]
        with pytest.raises(NotFound):
            history.activate(session, other.id, first.id, actor="admin")
    assert list(in_service(db, study)[1:]) == bulk


def test_erasure_reaches_models_that_started_from_a_pruned_one(db):
    source, bystander = quick_study(db), quick_study(db, name="bystander")
    heir = quick_study(db, name="heir", settings={"prior_study_id": source.id})
    second_heir = quick_study(db, name="second", settings={"prior_study_id": heir.id})
    for study in (source, bystander, heir, second_heir):
        train(db, study.id)
    assert in_service(db, heir)[0].scores["settings"]["prior_slope"] > 0
    with db.write() as session:
        storage.keep_only_scores(history.active(session, source.id), "pruned")
        assert erasure.holding(session, source.id, [source.face_ids[-1] + 1]) == []
        assert len(erasure.holding(session, source.id, source.face_ids[:1])) == 2
        touched = erasure.erase(session, source.id, source.face_ids[:1])
        retraining = set(session.scalars(select(Job.study_id).where(Job.kind == "train")))
    assert touched == [source.id, heir.id, second_heir.id]
    assert retraining == {heir.id, second_heir.id}
    assert states(db, heir) == states(db, second_heir) == ["erased"]
    assert runs_with(db, ModelFile) == 1

    finish(db, heir.id)
    run = in_service(db, heir)[0]
    assert run.prior_run_id is None
    assert "had no usable model" in run.settings["notes"][-1]


def test_a_run_that_read_an_erased_face_is_never_published(db):
    study = quick_study(db)

    def erase():
        with db.write() as session:
            erasure.erase(session, study.id, study.face_ids[:1])
            session.delete(session.get(Face, study.face_ids[0]))
            studies.data_changed(session, study.id)

    with pytest.raises(Conflict, match="erased"):
        train(db, study.id, progress=when("Saving the predictions", erase))
    assert (states(db, study), runs_with(db, ModelFile)) == ([], 0)
    finish(db, study.id)
    assert in_service(db, study)[0].n_faces == 23

"""Workers as real processes: killed in mid-job, and sharing work."""

import time
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from sqlalchemy import func, select, text, update

from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.db.tables import Face, FeatureVector, Job, ModelRun, Prediction, Worker
from agelens.jobs.inline import finish
from agelens.services import features, jobs, studies
from agelens.services.intake.ratings import import_ratings
from agelens.web.app import create_app
from tests.support import rating
from tests.support.files import picture, zipped
from tests.support.processes import Process, run, wait_for
from tests.support.site import api_client

PHOTOS = 3 * features.CHUNK
RATINGS = [{"image": f"{n}.png", "age": 10 + n // 4 + r} for n in range(0, 240, 8) for r in (0, 2)]


def count(db, table, *where):
    with db.read() as session:
        return session.scalar(select(func.count()).select_from(table).where(*where))


def is_idle(db):
    return not count(db, Job, Job.state.in_(("waiting", "running")))


def upload_photos(db):
    settings = {"age_group_bounds": (110,)}
    with db.write() as session:
        study = studies.create(
            session, name="s", design="survey", features="lbp", settings=settings
        )
    photos = zipped({f"{n}.png": picture(n) for n in range(PHOTOS)})
    address = f"/api/v1/studies/{study.id}/import/faces?name=all.zip&faces=as-is"
    api_client(create_app(db), "admin").post(address, content=photos).raise_for_status()
    return study.id


def request_training(db, study_id):
    import_ratings(db, study_id, RATINGS)
    with db.write() as session:
        jobs.request(session, study_id, "train")


def outcome(db, study_id):
    with db.read() as session:
        names = session.scalars(select(Face.name).order_by(Face.id)).all()
        (model,) = session.scalars(select(ModelRun).filter_by(state="ready", active=True))
        ages = select(Prediction.age).filter_by(run_id=model.id).order_by(Prediction.face_id)
        return names, features.load_matrix(session, study_id).vectors, session.scalars(ages).all()


def kill_a_worker_when(db, condition):
    with Process(db.config, "worker") as worker:
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        worker.kill()
    with db.write() as session:  # spares the silence after which it is taken for dead
        session.execute(update(Worker).values(seen_at=datetime(2000, 1, 1)))


def test_workers_killed_in_import_features_and_training_give_the_undisturbed_result(db, tmp_path):
    with closing(open_database(Config(data_dir=tmp_path / "undisturbed"))) as calm:
        finish(calm, study_id := upload_photos(calm))
        request_training(calm, study_id)
        finish(calm, study_id)
        names, vectors, ages = outcome(calm, study_id)

    study_id = upload_photos(db)
    kill_a_worker_when(db, lambda: count(db, Face))
    kill_a_worker_when(db, lambda: count(db, FeatureVector))
    request_training(db, study_id)
    kill_a_worker_when(db, lambda: count(db, ModelRun))
    with Process(db.config, "worker"):
        wait_for(lambda: is_idle(db), 300)

    with db.read() as session:
        interrupted = set(session.scalars(select(Job.kind).where(Job.workers_lost > 0)))
    assert interrupted >= {"import", "features", "train"}
    assert not count(db, Job, Job.state != "done")
    after = outcome(db, study_id)
    assert after[0] == names
    np.testing.assert_array_equal(after[1], vectors)
    np.testing.assert_allclose(after[2], ages, rtol=1e-6)


def chunks_done(db):
    query = """
        SELECT executor_id, recovery_attempts FROM dbos.workflow_status
        WHERE name = 'extract_chunk' AND status = 'SUCCESS'
    """
    with db.read() as session:
        return session.execute(text(query)).all()


def request_features(db, name, chunks):
    image = picture(0)
    study_id, _ = rating.add_study(db, chunks * features.CHUNK, name=name, picture=lambda n: image)
    with db.write() as session:
        return jobs.request(session, study_id, "features").id


@pytest.mark.parametrize("backend", ["postgres"])
def test_two_workers_share_the_chunks_and_one_finishes_what_the_other_dies_on(db, tmp_path):
    assert run(db.config, "worker", "--check", check=False).returncode == 1
    elsewhere = db.config.model_copy(update={"data_dir": tmp_path / "another machine"})
    with Process(db.config, "worker") as one, Process(elsewhere, "worker") as two:
        wait_for(lambda: "Worker ready" in one.output and "Worker ready" in two.output)
        run(db.config, "worker", "--check")

        request_features(db, "shared", chunks=8)
        wait_for(lambda: is_idle(db), 300)
        done = chunks_done(db)
        assert [attempts for _, attempts in done] == [1] * 8
        assert len({worker for worker, _ in done}) == 2
        assert count(db, FeatureVector) == 8 * features.CHUNK

        job_id = request_features(db, "orphaned", chunks=6)
        wait_for(lambda: len(chunks_done(db)) > 8, 300)
        with db.read() as session:
            waits_for_the_chunks = jobs.get(session, job_id).worker_id
        other = two if waits_for_the_chunks in one.output else one
        other.kill()
        wait_for(lambda: is_idle(db), 300)
    assert count(db, FeatureVector) == 14 * features.CHUNK
    assert not count(db, Job, Job.state != "done")

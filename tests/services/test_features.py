from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import delete, event, update

from agelens.db.tables import Face, FeatureVector
from agelens.services import features, images, review
from agelens.vision.lbp import Lbp
from tests.support.sketch_study import add_sketch_study

pytestmark = pytest.mark.both_databases


def matrix(db, study_id, face_ids=None):
    with db.read() as session:
        return features.load_matrix(session, study_id, face_ids)


def fresh_vectors(db, study_id, face_ids):
    with db.read() as session:
        return Lbp().extract([images.picture(session, study_id, face) for face in face_ids])


def test_chunks_cover_what_is_missing_and_can_be_repeated(db, monkeypatch):
    monkeypatch.setattr(features, "CHUNK", 2)
    monkeypatch.setattr(features, "_ROWS_AT_ONCE", 2)
    other, _ = add_sketch_study(db, 1, name="other")
    study, ids = add_sketch_study(db, 5)
    chunks = features.pending_chunks(db, study)
    assert chunks == [(ids[0], ids[1]), (ids[2], ids[3]), (ids[4], ids[4])]
    with ThreadPoolExecutor(3) as workers:
        stored = workers.map(lambda _: features.extract_chunk(db, study, *chunks[1]), range(3))
        assert sum(stored) == 2
    assert matrix(db, study).face_ids.tolist() == ids[2:4]
    assert [features.ensure(db, study), features.ensure(db, study)] == [3, 0]
    assert np.array_equal(matrix(db, study).vectors, fresh_vectors(db, study, ids))
    assert len(matrix(db, other, ids).vectors) == 0


def test_the_matrix_leaves_out_excluded_faces_unless_they_are_asked_for(db):
    study, ids = add_sketch_study(db, 3)
    features.ensure(db, study)
    with db.write() as session:
        review.set_excluded(session, study, ids[1], True, actor="test")
    assert matrix(db, study).face_ids.tolist() == [ids[0], ids[2]]
    assert matrix(db, study, [ids[1], 999, ids[0]]).face_ids.tolist() == ids[:2]


def test_vectors_of_another_extractor_are_never_used(db):
    study, ids = add_sketch_study(db, 2)
    features.ensure(db, study)
    with db.write() as session:
        older = update(FeatureVector).values(extractor="lbp-v0", vector=bytes(8))
        session.execute(older.where(FeatureVector.face_id == ids[0]))
    assert matrix(db, study).face_ids.tolist() == ids[1:]
    assert features.ensure(db, study) == 1
    assert np.array_equal(matrix(db, study).vectors, fresh_vectors(db, study, ids))


def test_a_face_that_changes_during_extraction_gets_no_stale_vector(db):
    study, ids = add_sketch_study(db, 3, faces="largest")

    def meanwhile(*_):
        with db.write() as session:
            review.use_whole_photo(session, study, ids[0], True, actor="test")
            session.execute(delete(Face).where(Face.id == ids[1]))

    event.listen(db.engine, "checkin", meanwhile, once=True)  # when the pictures have been read
    assert features.extract_chunk(db, study, ids[0], ids[2]) == 1
    features.ensure(db, study)
    assert np.array_equal(matrix(db, study).vectors, fresh_vectors(db, study, ids[::2]))

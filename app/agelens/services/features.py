"""Computing, storing and loading the feature vectors of a study's faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, exists, func, insert, select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import Face, FeatureVector, Study
from agelens.services import images, queue, studies
from agelens.services.progress import Progress, silent
from agelens.terms import FeatureKind
from agelens.vision.features import NAMES, load_extractor

CHUNK = 128
_ROWS_AT_ONCE = 500
_STORED = np.dtype("<f4")


@dataclass(frozen=True)
class Matrix:
    face_ids: NDArray[np.int64]  # (n,), rising
    vectors: NDArray[np.float32]  # (n, d)
    extractor: str


def extractor_name(study: Study) -> str:
    """Only vectors of this name count for the study, so those of two extractors never mix."""
    return NAMES[study.features]


def pending_chunks(db: Database, study_id: int) -> list[tuple[int, int]]:
    """Inclusive ranges of face ids that cover every face without a vector."""
    with db.read() as session:
        pending = select(Face.id).where(_is_pending(studies.get(session, study_id)))
        ids = session.scalars(pending.order_by(Face.id)).all()
    chunks = (ids[start : start + CHUNK] for start in range(0, len(ids), CHUNK))
    return [(chunk[0], chunk[-1]) for chunk in chunks]


def extract_chunk(db: Database, study_id: int, first: int, last: int) -> int:
    """Store the vectors that the range lacks, and count them. Safe to repeat or to run twice."""
    with db.read() as session:
        study = studies.get(session, study_id)
        wanted = _is_pending(study) & Face.id.between(first, last)
        query = images.picture_query(wanted, whole_photo=False).add_columns(Face.id, Face.part)
        faces = session.execute(query).all()
    if not faces:
        return 0
    extractor = load_extractor(cast(FeatureKind, study.features), db.config)
    vectors = extractor.extract([face.data for face in faces]).astype(_STORED, copy=False)
    with db.write() as session:
        queue.lock(session, study_id)
        # Meanwhile a face may have been erased, given another image, or done by another worker.
        unchanged = {
            (id_, part) for id_, part in session.execute(select(Face.id, Face.part).where(wanted))
        }
        rows = [
            {"face_id": face.id, "extractor": extractor.name, "vector": vector.tobytes()}
            for face, vector in zip(faces, vectors, strict=True)
            if (face.id, face.part) in unchanged
        ]
        if rows:
            session.connection().execute(insert(FeatureVector), rows)
    return len(rows)


def ensure(db: Database, study_id: int, *, progress: Progress = silent) -> int:
    """Extract whatever is missing, and count it."""
    chunks = pending_chunks(db, study_id)
    stored = 0
    for done, (first, last) in enumerate(chunks):
        progress(done / len(chunks), "Computing features")
        stored += extract_chunk(db, study_id, first, last)
    return stored


def load_matrix(session: Session, study_id: int, face_ids: Sequence[int] | None = None) -> Matrix:
    """The vectors of the study's faces that are not excluded, or else of `face_ids`.

    A face without a vector is left out. Rows stream into the result, which is all the memory
    that this needs.
    """
    name = extractor_name(studies.get(session, study_id))
    query = (
        select(Face.id, FeatureVector.vector)
        .join(FeatureVector)
        .where(Face.study_id == study_id, FeatureVector.extractor == name)
    )
    if face_ids is None:
        included = query.where(~Face.excluded).with_only_columns(Face.id)
        face_ids = session.scalars(included).all()
    wanted = np.unique(np.asarray(face_ids, np.int64))
    length = session.scalar(query.with_only_columns(func.length(FeatureVector.vector)).limit(1))
    ids = np.empty(len(wanted), np.int64)
    vectors = np.empty((len(wanted), (length or 0) // _STORED.itemsize), np.float32)
    filled = 0
    for start in range(0, len(wanted), _ROWS_AT_ONCE):
        batch = query.where(Face.id.in_(wanted[start : start + _ROWS_AT_ONCE].tolist()))
        for face_id, vector in session.connection().execute(batch.order_by(Face.id)):
            ids[filled], vectors[filled] = face_id, np.frombuffer(vector, _STORED)
            filled += 1
    return Matrix(ids[:filled], vectors[:filled], name)


def _is_pending(study: Study) -> ColumnElement[bool]:
    has_vector = exists().where(
        FeatureVector.face_id == Face.id, FeatureVector.extractor == extractor_name(study)
    )
    return (Face.study_id == study.id) & ~has_vector

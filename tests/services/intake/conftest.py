import pytest
from sqlalchemy import select

from agelens.db.tables import RATED, Face, Rater, Trial
from agelens.services import studies
from agelens.services.intake.photos import import_photos
from agelens.services.intake.sources import from_bytes
from tests.support.files import picture


@pytest.fixture
def study_with(db):
    """Makes a survey whose faces have the given names, and returns its id."""
    made = []

    def make(*names):
        with db.write() as session:
            name = f"intake {len(made)}"
            made.append(studies.create(session, name=name, design="survey", features="lbp").id)
        if names:
            files = [(name, picture(number)) for number, name in enumerate(names)]
            import_photos(db, made[-1], from_bytes(files), faces="as-is")
        return made[-1]

    return make


@pytest.fixture
def stored_ratings(db):
    def read(study_id):
        query = select(Face.name, Rater.participant_id, Trial.age).select_from(Trial)
        query = query.join(Face, Trial.face_id == Face.id).outerjoin(
            Rater, Trial.rater_id == Rater.id
        )
        with db.read() as session:
            rows = session.execute(query.where(Trial.study_id == study_id, RATED))
            return sorted(map(tuple, rows), key=str)

    return read

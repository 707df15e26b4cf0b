import io
import zipfile

import pytest
from PIL import Image
from sqlalchemy import select

from agelens.db.tables import RATED, Face, Rater, Trial
from agelens.services import studies
from agelens.services.intake.photos import import_photos
from agelens.services.intake.sources import from_bytes


@pytest.fixture
def picture():
    """A distinct tiny picture for each number."""

    def make(number):
        file = io.BytesIO()
        Image.new("RGB", (16, 16), (number % 256, number // 256, 90)).save(file, "PNG")
        return file.getvalue()

    return make


@pytest.fixture
def zipped():
    def make(files, compression=zipfile.ZIP_DEFLATED):
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", compression) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return file.getvalue()

    return make


@pytest.fixture
def study_with(db, picture):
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

"""A small study of drawn faces, brought in as a user's photos would be."""

from sqlalchemy import select

from agelens.db.tables import Face
from agelens.services import studies
from agelens.services.intake import sources
from agelens.services.intake.photos import import_photos
from agelens.vision.sketches import draw


def add_sketch_study(db, count, *, name="sketches", faces="as-is", extra=(), **options):
    """The study's id and its faces' ids. `extra` holds more (name, bytes) to import after them."""
    with db.write() as session:
        study = studies.create(session, name=name, features="lbp", **options)
    files = [(f"{number}.jpg", draw(25 + number, seed=1)) for number in range(count)]
    import_photos(db, study.id, sources.from_bytes([*files, *extra]), faces=faces)
    with db.read() as session:
        ids = session.scalars(select(Face.id).where(Face.study_id == study.id).order_by(Face.id))
        return study.id, ids.all()

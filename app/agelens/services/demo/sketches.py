"""The offline demo: drawn faces, their metadata, and a simulated crowd's ratings."""

from datetime import timedelta
from random import Random
from typing import Any

from sqlalchemy import update

from agelens.db.database import Database
from agelens.db.tables import Rater
from agelens.services import studies
from agelens.services.demo import crowd
from agelens.services.intake import sources
from agelens.services.intake.metadata import import_metadata
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import import_ratings
from agelens.services.progress import Progress, portion
from agelens.vision.sketches import draw

PERSONS = 300
UNRATED = 40  # left for the model to predict, and for whoever tries the rating page
RATERS = 40
FACES_PER_RATER = 80
SOURCE = "the simulated demo"


def fill(db: Database, study_id: int, progress: Progress) -> str:
    random = Random(0)
    portraits = crowd.portraits(random, PERSONS)
    drawings = {}
    for done, portrait in enumerate(portraits):
        progress(0.6 * done / len(portraits), "Drawing faces")
        drawings[portrait.name] = draw(portrait.looks, seed=portrait.person)
    photos = import_photos(
        db,
        study_id,
        sources.from_bytes(drawings.items()),
        faces="as-is",
        source=SOURCE,
        progress=portion(progress, 0.6, 0.8),
    )
    metadata = [
        {
            "image": each.name,
            "real_age": each.real_age,
            "person": f"p{each.person:03}",
            "condition": each.condition,
        }
        for each in portraits
    ]
    import_metadata(db, study_id, metadata, source=SOURCE)

    with db.read() as session:
        created = studies.get(session, study_id).created_at
    raters, pool = crowd.raters(random, RATERS), portraits[:-UNRATED]
    ratings: list[dict[str, Any]] = []
    for number, rater in enumerate(raters):
        start = created - timedelta(minutes=15 * (RATERS - number))
        ratings.extend(crowd.sitting(random, rater, pool, FACES_PER_RATER, start))
    rated = import_ratings(
        db,
        study_id,
        ratings,
        source=SOURCE,
        on_overlap="replace",
        rater_source="simulated",
        progress=portion(progress, 0.8, 1),
    )
    with db.write() as session:
        studies.data_changed(session, study_id, faces=())
        for rater in raters:
            named = (Rater.study_id == study_id, Rater.participant_id == rater.name)
            session.execute(update(Rater).where(*named).values(own_age=rater.own_age))
    return f"{photos.summary} {rated.summary}"

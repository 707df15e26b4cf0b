"""A simulated study of 27,000 faces and 1,000,000 ratings, built once for other benchmarks."""

import hashlib
import shutil
from pathlib import Path

from sqlalchemy.schema import CreateIndex, CreateTable

from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.db.tables.base import Base
from agelens.services import collection_map
from agelens.services.analysis.update import refresh
from agelens.services.training import train
from benchmarks.common import CACHE
from tests.support.rich_study import add_rich_study

NAME, STUDY_ID = "large", 1
FACES, RATERS, RATINGS_EACH = 27_000, 5_000, 200


def fill(db: Database) -> int:
    """Add the study to any database, with statistics, a model and a map. Raters repeat one face."""
    study = add_rich_study(
        db, n_faces=FACES, n_raters=RATERS, per_rater=RATINGS_EACH + 1, name=NAME
    )
    train(db, study.id)
    refresh(db, study.id)
    collection_map.draw(db, study.id)
    return study.id


def copy_to(folder: Path) -> Config:
    """Make `folder` a data folder that holds the study, on SQLite, to change at will."""
    shutil.copytree(_cached(), folder, dirs_exist_ok=True)
    return Config(data_dir=folder, database_url=None)


def _cached() -> Path:
    tables = Base.metadata.sorted_tables
    schema = [str(CreateTable(table)) for table in tables]
    schema += sorted(str(CreateIndex(index)) for table in tables for index in table.indexes)
    folder = CACHE / f"large-study-{hashlib.sha256(''.join(schema).encode()).hexdigest()[:12]}"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        db = open_database(Config(data_dir=draft, database_url=None))
        fill(db)
        db.close()
        draft.rename(folder)
    return folder


if __name__ == "__main__":
    print(_cached())

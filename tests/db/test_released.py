"""What each release stored must open whole in every later one."""

import lzma
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import func, select

from agelens.db.migrate import known_revisions, open_database
from agelens.db.tables import COUNTED, Base, Face, Image, Prediction, Trial
from agelens.model_file import SavedModel
from agelens.services import credentials
from agelens.services.backups.restore import restore
from agelens.web.app import create_app
from tests.support import site

RELEASED = Path(__file__).parent / "released"
pytestmark = pytest.mark.parametrize("release", known_revisions())


def unpacked(release, kind):
    return lzma.decompress((RELEASED / f"{release}.{kind}.xz").read_bytes())


def assert_opens_whole(config):
    db = open_database(config)
    with db.read() as session:
        for table in Base.metadata.sorted_tables:
            session.execute(select(table)).all()
        sizes = [
            session.scalar(select(func.count()).select_from(t)) for t in (Face, Image, Prediction)
        ]
        assert sizes == [40, 40, 40]
        assert session.scalar(select(func.count(Trial.id)).where(COUNTED)) == 321
    assert (
        credentials.check_password(db, "researcher", site.PASSWORD, address="").role == "researcher"
    )
    researcher = site.signed_in(create_app(db), "researcher")
    for page in (
        "",
        "/results",
        "/results/reliability",
        "/results/paired",
        "/model",
        "/age-groups",
    ):
        assert researcher.get(f"/studies/1{page}").status_code == 200
    db.close()


def test_a_released_database_opens_whole(release, config):
    config.data_dir.mkdir()
    (config.data_dir / "agelens.sqlite").write_bytes(unpacked(release, "database"))
    assert_opens_whole(config)


@pytest.mark.both_databases
def test_a_released_backup_restores_whole(release, config, tmp_path):
    (tmp_path / "backup").write_bytes(unpacked(release, "backup"))
    restore(config, tmp_path / "backup", overwrite=False, actor="test")
    assert_opens_whole(config)


def test_a_released_model_file_predicts(release):
    model = SavedModel.from_bytes(unpacked(release, "model"))
    predicted = model.ages.predict(np.zeros((1, model.ages.n_features), np.float32))
    assert 0 < predicted.low[0] < predicted.age[0] < predicted.high[0] < 110

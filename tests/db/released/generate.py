"""Run at each release with a new schema: `python -m tests.db.released.generate`.

It saves a small simulated installation as a database, a backup and a model file. Never rewrite an
earlier release's files: they stand for what users have on their disks.
"""

import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import select

from agelens.config import Config
from agelens.db.migrate import known_revisions, open_database
from agelens.db.tables import ModelFile
from agelens.services import invitations, queue
from agelens.services.analysis.update import refresh
from agelens.services.backups.backup import back_up
from agelens.services.training import train
from tests.support.rating import Person
from tests.support.rich_study import add_rich_study
from tests.support.site import add_user


def generate(folder):
    db = open_database(Config(data_dir=folder, database_url=None))
    study = add_rich_study(db)
    add_user(db, "admin")
    add_user(db, "researcher", studies=[study.id])
    with db.write() as session:
        queue.add(session, study.id, [queue.Pick(face, 50, "random", "") for face in (1, 3, 5, 7)])
        code = invitations.create(session, study.id, {}, actor="admin").code
    rater = Person(db, code)
    rater.answer(rater.hand().trials[0])
    train(db, study.id)
    refresh(db, study.id)
    with patch.object(Path, "absolute", lambda path: Path(path.name)):  # for the audit log
        back_up(db, folder / "backup", overwrite=False, actor="admin")
    with db.read() as session:
        pieces = session.scalars(select(ModelFile.data).order_by(ModelFile.number))
        (folder / "model").write_bytes(b"".join(pieces))
    db.close()
    with closing(sqlite3.connect(db.path)) as connection:
        connection.execute("VACUUM INTO ?", [str(folder / "database")])
    for kind in ("database", "backup", "model"):
        with (Path(__file__).parent / f"{known_revisions()[-1]}.{kind}.xz").open("xb") as file:
            file.write(lzma.compress((folder / kind).read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        generate(Path(scratch))

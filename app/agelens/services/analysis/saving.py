"""Writing an analysis to the database, in transactions too short to keep a rater waiting."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import (
    Face,
    FaceStatistics,
    Rater,
    RaterStatistics,
    Result,
    Study,
)
from agelens.services import queue
from agelens.services.analysis.snapshot import Snapshot
from agelens.services.pacing import give_way
from agelens.terms import MAX_INTEGER

BATCH = 250

# The result whose revision is that of the newest analysis to have begun writing.
_CLAIM = "analysis"


class Overtaken(Exception):
    """An analysis of newer ratings has begun to write, perhaps in another process."""


def forget(session: Session, study: Study) -> None:
    """Drop a locked study's results, and stop any analysis under way from writing them back."""
    session.execute(delete(Result).where(Result.study_id == study.id))
    session.add(Result(study_id=study.id, name=_CLAIM, revision=study.revision, value={}))


class Writer:
    def __init__(self, db: Database, snapshot: Snapshot) -> None:
        self.db, self.study_id, self.revision = db, snapshot.study.id, snapshot.study.revision
        self.read_at = snapshot.taken_at

    def claim(self) -> None:
        """From here on, an analysis of older ratings can write nothing."""
        with self._transaction() as session:
            self._put(session, {_CLAIM: {}})

    def faces(self, rows: Sequence[dict[str, Any]]) -> None:
        self._replace(FaceStatistics, "face_id", Face, rows)

    def raters(self, rows: Sequence[dict[str, Any]]) -> None:
        self._replace(RaterStatistics, "rater_id", Rater, rows)

    def results(self, values: Mapping[str, dict[str, Any]]) -> None:
        with self._transaction() as session:
            old_splits = Result.name.startswith("split:")
            session.execute(delete(Result).where(Result.study_id == self.study_id, old_splits))
            self._put(session, values)

    def _put(self, session: Session, values: Mapping[str, dict[str, Any]]) -> None:
        named = (Result.study_id == self.study_id) & Result.name.in_(list(values))
        session.execute(delete(Result).where(named))
        shared = {"study_id": self.study_id, "revision": self.revision, "computed_at": self.read_at}
        rows = [{**shared, "name": name, "value": value} for name, value in values.items()]
        session.execute(insert(Result), rows)

    def _replace(
        self,
        table: type[FaceStatistics | RaterStatistics],
        key: str,
        owner: type[Face | Rater],
        rows: Sequence[dict[str, Any]],
    ) -> None:
        """Swap in `rows`, which rise by `key`, a span of ids at a time."""
        starts = [0, *(row[key] for row in rows[BATCH::BATCH])]
        for index, (low, high) in enumerate(zip(starts, [*starts[1:], MAX_INTEGER], strict=True)):
            began = time.perf_counter()
            with self._transaction() as session:
                connection = session.connection()
                span = getattr(table, key).between(low, high - 1)
                connection.execute(delete(table).where(table.study_id == self.study_id, span))
                # Some may have been erased since they were read.
                alive = select(owner.id).where(owner.id.between(low, high - 1))
                present = set(connection.scalars(alive.where(owner.study_id == self.study_id)))
                batch = rows[index * BATCH : (index + 1) * BATCH]
                if batch := [{**r, "study_id": self.study_id} for r in batch if r[key] in present]:
                    connection.execute(insert(table), batch)
            if len(starts) > 1:
                give_way(self.db, time.perf_counter() - began)

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        with self.db.write() as session:
            queue.lock(session, self.study_id)
            claim = session.get(Result, (self.study_id, _CLAIM))
            if claim is not None and claim.revision > self.revision:
                raise Overtaken
            yield session

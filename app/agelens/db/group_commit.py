"""Small writes that arrive together share one transaction, and so one wait for the disk."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from agelens.db.database import Database

T = TypeVar("T")
_Write = tuple[Callable[[Session], Any], Future[Any]]


class GroupCommit:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting: deque[_Write] = deque()
        # PostgreSQL groups commits by itself, and a group that locked two studies could deadlock.
        self._largest_group = 32 if db.is_sqlite else 1
        self._writers = ThreadPoolExecutor(1 if db.is_sqlite else 4, "writer")

    def submit(self, work: Callable[[Session], T]) -> Future[T]:
        """The future ends once the work is on disk. It may run twice, of which one is undone."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # a caller who leaves does not take the write back
        self._waiting.append((work, future))
        self._writers.submit(self._write_next_group)
        return future

    def _write_next_group(self) -> None:
        count = min(len(self._waiting), self._largest_group)
        if group := [self._waiting.popleft() for _ in range(count)]:
            self._write(group)

    def _write(self, group: list[_Write]) -> None:
        try:
            with self._db.write() as session:
                results = [work(session) for work, _ in group]
        except Exception as error:
            if len(group) == 1:
                group[0][1].set_exception(error)
            else:  # all were rolled back, and only the one at fault should fail
                for write in group:
                    self._write([write])
        else:
            for (_, future), result in zip(group, results, strict=True):
                future.set_result(result)

"""Split a large write into transactions short enough that raters do not notice them."""

import time
from collections.abc import Iterator

from agelens.db.database import Database

_TRANSACTION_SECONDS = 0.03
# On a disk that takes all that time to flush, smaller batches would be no quicker.
_SMALLEST, _LARGEST = 400, 5_000


def paced(db: Database, total: int, *, smallest: int = _SMALLEST) -> Iterator[slice]:
    """Slices of `range(total)`, each sized by how long the caller took over the last."""
    start, size = 0, smallest
    while start < total:
        began = time.perf_counter()
        yield slice(start, start + size)
        taken = max(time.perf_counter() - began, 1e-4)
        start += size
        size = max(smallest, min(round(size * _TRANSACTION_SECONDS / taken), 2 * size, _LARGEST))
        if start < total:
            give_way(db, taken)


def give_way(db: Database, seconds_held: float) -> None:
    """SQLite has no queue of writers: another process gets in only if it finds a gap."""
    if db.is_sqlite:
        time.sleep(min(seconds_held, _TRANSACTION_SECONDS) / 2)

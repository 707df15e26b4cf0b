"""Sending a file while it is being written.

The writer runs ahead into a nameless temporary file, so that a slow or stalled download never
keeps its snapshot of the database open.
"""

import io
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, cast

from fastapi import Response
from fastapi.responses import StreamingResponse

from agelens.db.database import Database
from agelens.db.tables import User
from agelens.services.exports import export
from agelens.services.exports.export import Export
from agelens.services.exports.formats import MEDIA_TYPES
from agelens.web.pages import attachment

_CHUNK_BYTES = 2**21  # each hand-over between threads interrupts the writer many times
_writers = ThreadPoolExecutor(4)  # each holds a connection: any more wait their turn


def download(db: Database, wanted: Export, user: User) -> Response:
    export.check_may_identify(user, wanted.identified)
    export.prepare(db, wanted, actor=user.name)
    return StreamingResponse(
        streamed(lambda file: export.write(db, wanted, file)),
        media_type=MEDIA_TYPES[wanted.format],
        headers=attachment(wanted.file_name),
    )


def streamed(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    """A failure of `write` is raised here, which breaks the download off as incomplete."""
    with tempfile.TemporaryFile() as file:  # once it closes, an abandoned writer fails and ends
        spool = _Spool(file)
        writing = _writers.submit(write, cast(IO[bytes], spool))
        writing.add_done_callback(lambda _: spool.finish())
        yield from iter(spool.take, b"")
        writing.result()


class _Spool(io.RawIOBase):
    """Written at its end by one thread, and read from its start by another."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._changed = file, threading.Condition()
        self._written, self._taken, self._finished = 0, 0, False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with self._changed:
            self._file.seek(self._written)
            self._written += (size := self._file.write(data))
            if self._is_ready():
                self._changed.notify()
        return size

    def _is_ready(self) -> bool:
        return self._finished or self._written - self._taken >= _CHUNK_BYTES

    def finish(self) -> None:
        with self._changed:
            self._finished = True
            self._changed.notify()

    def take(self) -> bytes:
        """Waits for a whole chunk, and is empty at the end."""
        with self._changed:
            self._changed.wait_for(self._is_ready)
            self._file.seek(self._taken)
            data = self._file.read(_CHUNK_BYTES)
            self._taken += len(data)
        return data

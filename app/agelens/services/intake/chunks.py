"""An upload's bytes. They lie in the database, as the worker may be on another machine.

A table is sent as it is. Photos are sent as one stream in which each file follows a line of
JSON, `[folder, name, size, sent]`, so that 50,000 small files take few requests.
"""

import io
import time
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from pydantic import NonNegativeInt, TypeAdapter, ValidationError
from sqlalchemy import delete, select

from agelens.db.database import Database
from agelens.db.tables import UploadChunk
from agelens.errors import Conflict, InvalidInput
from agelens.services.intake.sources import Source
from agelens.services.pacing import give_way

CHUNK_BYTES = 2 * 2**20
_LONGEST_HEADER = 16_384
_HEADER = TypeAdapter(tuple[str, str, NonNegativeInt, NonNegativeInt])


class StoredUpload:
    """Random access, which a zip needs, with one chunk in memory."""

    def __init__(self, db: Database, upload_id: int, size: int) -> None:
        self._db, self._upload_id, self.size = db, upload_id, size
        self._position, self._data = -1, b""

    def read_from(self, offset: int, most: int) -> bytes:
        """Up to `most` bytes, but no further than the chunk's end."""
        position, start = divmod(offset, CHUNK_BYTES)
        if position != self._position:
            with self._db.read() as session:
                chunk = session.get(UploadChunk, (self._upload_id, position))
            if chunk is None:
                raise Conflict("The upload was discarded.")
            self._position, self._data = position, chunk.data
        return self._data[start : start + most]

    def open(self, start: int, size: int) -> IO[bytes]:
        return io.BufferedReader(_Window(self, start, size))

    def read(self) -> bytes:
        return self.open(0, self.size).read(self.size)

    def sources(self) -> Iterator[Source]:
        stream = self.open(0, self.size)
        while header := stream.readline(_LONGEST_HEADER):
            try:
                # A file past the limit is not sent, but is still refused by name.
                folder, name, size, sent = _HEADER.validate_json(header)
            except ValidationError:
                raise InvalidInput("The upload is malformed. Send the files again.") from None
            start = stream.tell()
            if start + sent > self.size:
                raise InvalidInput("The upload is cut short. Send the files again.")
            yield Source(name, folder, max(size, sent), partial(self.open, start, sent))
            stream.seek(start + sent)


class _Window(io.RawIOBase):
    """One file within the upload."""

    def __init__(self, upload: StoredUpload, start: int, size: int) -> None:
        self._upload, self._start, self._size, self._at = upload, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if at < 0:
            raise OSError("seek before the start of the file")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._at)
        data = self._upload.read_from(self._start + self._at, wanted) if wanted > 0 else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def delete_chunks(db: Database, upload_id: int) -> None:
    """One at a time: SQLite overwrites what it deletes."""
    of_upload = UploadChunk.import_id == upload_id
    with db.read() as session:
        positions = session.scalars(select(UploadChunk.position).where(of_upload)).all()
    for position in positions:
        began = time.perf_counter()
        with db.write() as session:
            session.execute(delete(UploadChunk).where(of_upload, UploadChunk.position == position))
        give_way(db, time.perf_counter() - began)

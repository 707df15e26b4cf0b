"""A checksum at a backup's end, where SQLite ignores it. SQLite alone misses a damaged photo."""

import hashlib
import io
from pathlib import Path

from agelens.errors import InvalidInput

_MARK = b"AgeLens backup, SHA-256 "
_LENGTH = len(_MARK) + 64
_SMALLEST_PAGE = 512


def seal(path: Path) -> None:
    ending = _ending(path, path.stat().st_size)
    with path.open("ab") as file:
        file.write(ending)


def check(path: Path) -> bool:
    """False for a plain database, such as a copy from before an upgrade, which has no seal."""
    size = path.stat().st_size
    if size % _SMALLEST_PAGE == 0:
        return False
    with path.open("rb") as file:
        file.seek(-min(size, _LENGTH), io.SEEK_END)
        if file.read() != _ending(path, size - _LENGTH):
            raise InvalidInput(f"{path} is damaged, cut short, or no AgeLens backup.")
    return True


def _ending(path: Path, size: int) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for start in range(0, size, 2**20):
            digest.update(file.read(min(2**20, size - start)))
    return _MARK + digest.hexdigest().encode()

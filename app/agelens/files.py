"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agelens.errors import InvalidInput


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a private, empty file that takes the place of `path` if the block succeeds."""
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(prefix=".agelens-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        partial.touch(mode=0o600)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file)
        partial.replace(path)

"""List the photos in files, folders and zips. Their bytes are read later, one file at a time."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from agelens.errors import InvalidInput, NotFound, TooLarge
from agelens.services.intake import archives, limits
from agelens.services.intake.text import clean_path
from agelens.vision.limits import MAX_FILE_BYTES

_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


@dataclass(frozen=True, slots=True)
class Source:
    """A file as it was handed over: a photo, or a zip of photos."""

    name: str  # the path below `folder`
    folder: str  # the name of the imported folder, or of the one that holds a single file
    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True, slots=True)
class PhotoFile:
    name: str
    folder: str  # the folder or zip that `name` is below: it tells equal names apart
    size: int
    load: Callable[[], bytes]

    def read(self) -> bytes:
        """The bytes, or InvalidInput with the reason why this one file is refused."""
        if len(self.name) > limits.MAX_NAME_LENGTH:
            raise InvalidInput(f"The name is longer than {limits.MAX_NAME_LENGTH} characters.")
        limits.check_size("The file", self.size, MAX_FILE_BYTES)
        try:
            return self.load()
        except OSError as error:
            raise InvalidInput(f"The file cannot be read: {error.strerror}.") from error


def from_bytes(files: Iterable[tuple[str, bytes]]) -> Iterator[Source]:
    for name, data in files:
        yield Source(name, "", len(data), partial(io.BytesIO, data))


def from_paths(paths: Iterable[Path]) -> Iterator[Source]:
    for path in paths:
        if path.is_dir():
            folder = path.resolve().name
            for file in _walk(path, set()):
                yield _on_disk(file, file.relative_to(path).as_posix(), folder)
        elif path.is_file():
            yield _on_disk(path, path.name, path.resolve().parent.name)
        else:
            raise NotFound(f"There is no file or folder {path}.")


@contextmanager
def photo_files(sources: Iterable[Source]) -> Iterator[list[PhotoFile]]:
    """Every photo in the sources, in a stable order. Limits are checked before any is read."""
    with ExitStack() as stack:
        last_zip = _LastZip(stack)
        files: list[PhotoFile] = []
        for source in sources:
            if not _is_system_file(clean_path(source.name)):
                files.extend(_expand(source, last_zip))
                limits.check_count("files", len(files), limits.MAX_FILES)
        total = sum(file.size for file in files)
        limits.check_size("Unpacked, the import", total, limits.MAX_IMPORT_BYTES)
        if not files:
            raise InvalidInput("There are no files to import.")
        yield _told_apart(files)


class _LastZip:
    """Keeps one zip open at a time: a folder may hold more zips than a process may open."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._source: Source | None = None

    def open(self, source: Source) -> ZipFile:
        if source is not self._source:
            self._source = None
            self._stack.close()
            self._archive = archives.open_archive(self._stack.enter_context(source.open()))
            self._source = source
        return self._archive

    def read(self, source: Source, entry: ZipInfo) -> bytes:
        return archives.read_entry(self.open(source), entry)


def _expand(source: Source, last_zip: _LastZip) -> Iterator[PhotoFile]:
    name, folder = clean_path(source.name), clean_path(source.folder)
    if not _is_zip(name):
        yield PhotoFile(name, folder, source.size, partial(_read_whole, source))
        return
    try:
        entries = [(e, archives.entry_name(e)) for e in last_zip.open(source).infolist()]
    except TooLarge:
        raise
    except (InvalidInput, OSError) as error:
        yield PhotoFile(name, folder, 0, partial(_refuse, error))
        return
    parent, _, stem = name[: -len(".zip")].rpartition("/")
    for entry, entry_name in entries:
        inner = clean_path(entry_name)
        if entry.filename.endswith(("/", "\\")) or _is_system_file(inner):
            continue
        load = partial(last_zip.read, source, entry)
        if _is_zip(inner):
            load = partial(_refuse, InvalidInput("A zip inside a zip is not opened. Unpack it."))
        yield PhotoFile(f"{parent}/{inner}" if parent else inner, stem, entry.file_size, load)


def _told_apart(files: list[PhotoFile]) -> list[PhotoFile]:
    """Put the folder's name in front where folders share a name, as before/ and after/ do."""
    first_folder: dict[str, str] = {}
    clashing = set()
    for file in files:
        if (other := first_folder.setdefault(file.name, file.folder)) != file.folder:
            clashing |= {other, file.folder}
    return [
        replace(file, name=f"{file.folder}/{file.name}", folder="")
        if file.folder and file.folder in clashing
        else file
        for file in files
    ]


def _walk(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Follows links, as collections are often made of them, but not in circles."""
    if (real := folder.resolve()) in above:
        return
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InvalidInput(f"The folder {folder} cannot be read: {error.strerror}.") from error
    for child in children:
        if child.is_dir():
            if not _is_system_file(child.name):
                yield from _walk(child, above | {real})
        elif child.is_file() or not child.exists():  # a broken link is refused by name
            yield child


def _on_disk(path: Path, name: str, folder: str) -> Source:
    size = path.stat().st_size if path.exists() else 0
    return Source(name, folder, size, lambda: path.open("rb"))


def _read_whole(source: Source) -> bytes:
    with source.open() as file:
        return file.read()


def _refuse(error: Exception) -> bytes:
    raise error


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_system_file(name: str) -> bool:
    return any(part.startswith(".") or part.lower() in _SYSTEM_FILES for part in name.split("/"))

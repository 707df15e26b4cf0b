"""Zip files, read an entry at a time and never unpacked to disk."""

import zipfile
import zlib
from typing import IO

from agelens.errors import InvalidInput
from agelens.services.intake import limits
from agelens.services.intake.text import decode

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, UnicodeDecodeError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def open_archive(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        # ZipFile loads the whole index at once, and has no public way to ask for its size first.
        if end := zipfile._EndRecData(file):  # type: ignore[attr-defined]
            entries, index_size = end[4:6]
            limits.check_count("entries in the zip", entries, limits.MAX_FILES)
            limits.check_size("The zip's index", index_size, limits.MAX_ZIP_INDEX_BYTES)
        return zipfile.ZipFile(file)
    except (*DAMAGE, NotImplementedError) as error:
        raise InvalidInput("The zip is damaged or incomplete. Copy or pack it again.") from error


def entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so, and Windows its DOS code page."""
    # From 3.12, Python puts the Unicode name that some programs add in place of the original.
    given_twice = entry.filename.replace("\\", "/") != entry.orig_filename.replace("\\", "/")
    if entry.flag_bits & _UTF8_NAME or entry.filename.isascii() or given_twice:
        return entry.filename
    try:
        return decode(entry.filename.encode("cp437"), legacy="cp850")[0]
    except UnicodeError:
        raise InvalidInput(
            "The zip's names are in a local code page, such as Japanese or Korean Windows uses. "
            "Unpack it there and import the folder."
        ) from None


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise InvalidInput("The zip is protected by a password. Unpack it and import the folder.")
    try:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError  # zipfile unpacks bzip2 and LZMA with no bound on memory
        with archive.open(entry) as file:
            # The stated size was checked, so asking for no more also bounds an entry that lies.
            return file.read(entry.file_size)
    except NotImplementedError as error:
        raise InvalidInput(
            "The zip uses a kind of compression that cannot be read. "
            "Unpack it and import the folder."
        ) from error
    except (*DAMAGE, ValueError) as error:
        raise InvalidInput("The file is damaged inside its zip.") from error

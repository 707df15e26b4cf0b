"""The One Million Impressions faces and age ratings, from its makers' repository or a copy."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from zipfile import BadZipFile, ZipFile

import httpx

from agelens.db.database import Database
from agelens.errors import InvalidInput, Unavailable
from agelens.services.intake import sources
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import import_ratings
from agelens.services.progress import Progress, portion

COMMIT = "53bb3c13113afc3ae67aa6ede4ac9dfe33f306af"
ARCHIVE_URL = f"https://github.com/jcpeterson/omi/archive/{COMMIT}.zip"
IMAGES, RATINGS, TABLE = "images", "attribute_ratings.zip", "attribute_ratings.csv"
SOURCE = "One Million Impressions"
_TIMEOUT = httpx.Timeout(60, connect=10)


def fill(db: Database, study_id: int, folder: Path | None, progress: Progress) -> str:
    with nullcontext(folder) if folder else _downloaded(portion(progress, 0, 0.3)) as root:
        ratings = _age_ratings(root / RATINGS)
        photos = import_photos(
            db,
            study_id,
            sources.from_paths([root / IMAGES]),
            source=SOURCE,
            progress=portion(progress, 0.3, 0.9),
        )
    rated = import_ratings(
        db,
        study_id,
        ratings,
        source=SOURCE,
        on_overlap="replace",
        progress=portion(progress, 0.9, 1),
    )
    return f"{photos.summary} {rated.summary}"


def check_copy(folder: Path) -> None:
    if not ((folder / IMAGES).is_dir() and (folder / RATINGS).is_file()):
        raise InvalidInput(f"{folder} is not a copy of omi: it needs {IMAGES}/ and {RATINGS}.")


def _age_ratings(path: Path) -> list[dict[str, str]]:
    """First showings only. The table does not say who gave a rating."""
    try:
        with ZipFile(path) as archive, TextIOWrapper(archive.open(TABLE), "utf-8") as table:
            return [
                {"image": f"{row['stimulus']}.jpg", "age": row["rating"]}
                for row in csv.DictReader(table)
                if row["attribute"] == "age" and row["rating_type"] == "normal"
            ]
    except (BadZipFile, KeyError) as error:
        raise InvalidInput(f"{path} is damaged, or is not omi's table of ratings.") from error


@contextmanager
def _downloaded(progress: Progress) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        root = Path(scratch, f"omi-{COMMIT}")
        try:
            with TemporaryFile() as file:
                _download(file, progress)
                ZipFile(file).extractall(scratch)
            check_copy(root)
        except (httpx.HTTPError, BadZipFile, InvalidInput) as error:
            raise Unavailable(
                f"omi could not be downloaded ({type(error).__name__}). Check the connection and "
                f"try again, or unpack {ARCHIVE_URL} and run `agelens demo omi --from FOLDER`. "
                "The sketches demo needs no download."
            ) from error
        yield root


def _download(file: IO[bytes], progress: Progress) -> None:
    progress(0, "Downloading omi")
    with httpx.stream("GET", ARCHIVE_URL, follow_redirects=True, timeout=_TIMEOUT) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))  # an archive made on demand has none
        for block in response.iter_bytes():
            file.write(block)
            fraction = min(file.tell() / size, 1) if size else 0
            progress(fraction, f"Downloading omi: {file.tell() >> 20} MB")

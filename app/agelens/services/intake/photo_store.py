"""Write a batch of prepared photos, each once, under every name that it came with."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from posixpath import splitext
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, FaceName, Image, Photo
from agelens.services import queue
from agelens.services.intake.reports import Report
from agelens.services.intake.sources import PhotoFile

if TYPE_CHECKING:
    from agelens.vision.prepare import PreparedPhoto


@dataclass(frozen=True)
class Arrival:
    file: PhotoFile
    sha256: str
    photo: "PreparedPhoto | None"  # None when the study was known to have it

    @property
    def stored_size(self) -> int:
        if self.photo is None:
            return 0
        return len(self.photo.data) + sum(len(face.crop or b"") for face in self.photo.faces)


def face_names(name: str, n_faces: int) -> list[str]:
    """The faces of a group photo are numbered from left to right."""
    return [name] if n_faces == 1 else [f"{name}#{number}" for number in range(1, n_faces + 1)]


def store(session: Session, study_id: int, arrivals: Sequence[Arrival], report: Report) -> None:
    queue.lock(session, study_id)  # another import may be bringing the same photos or names
    stored = _stored_faces(session, study_id, arrivals)
    owners = _Owners(session, study_id, [arrival.file.name for arrival in arrivals])
    new: list[tuple[str, PreparedPhoto, list[str]]] = []
    aliases: list[tuple[str, list[str]]] = []
    first_names = {sha256: [face.name for face in faces] for sha256, faces in stored.items()}
    for arrival in arrivals:
        file, sha256, photo = arrival.file, arrival.sha256, arrival.photo
        if sha256 in first_names:
            names = owners.claim(file, sha256, len(first_names[sha256]))
            aliases.append((sha256, names))
            report.count("duplicate")
            if names != first_names[sha256]:
                report.note("duplicate", file.name, f"the same as {first_names[sha256][0]}")
        elif photo is None:
            report.count("refused")
            report.note("refused", file.name, "It was erased from the study during this import.")
            continue
        else:
            names = first_names[sha256] = owners.claim(file, sha256, len(photo.faces))
            new.append((sha256, photo, names))
            report.count("added")
            report.count("faces", len(names))
            if not photo.faces[0].found:
                report.count("no_face")
                report.note("no_face", names[0])
        if names != face_names(file.name, len(names)):
            report.note("renamed", file.name, f"now {names[0]}")

    _insert_photos(session, study_id, new)
    stored = _stored_faces(session, study_id, arrivals)
    rows = {
        name: {"study_id": study_id, "name": name, "face_id": face.id}
        for sha256, names in [*((sha256, names) for sha256, _, names in new), *aliases]
        for name, face in zip(names, stored[sha256], strict=True)
        if name in owners.claimed
    }
    if rows:
        session.connection().execute(insert(FaceName), list(rows.values()))


class _Owners:
    """Which photo each name stands for."""

    def __init__(self, session: Session, study_id: int, likely: list[str]) -> None:
        self._session, self._study_id = session, study_id
        self._sha256: dict[str, str | None] = {}
        self.claimed: set[str] = set()
        self._look_up(likely)

    def claim(self, file: PhotoFile, sha256: str, n_faces: int) -> list[str]:
        """The first names that are free or this photo's own, so that a rerun chooses alike."""
        for candidate in _candidates(file):
            names = face_names(candidate, n_faces)
            self._look_up(names)
            if all(self._sha256[name] in (None, sha256) for name in names):
                break
        self.claimed.update(name for name in names if self._sha256[name] is None)
        self._sha256.update(dict.fromkeys(names, sha256))
        return names

    def _look_up(self, names: list[str]) -> None:
        if unknown := [name for name in names if name not in self._sha256]:
            self._sha256.update(dict.fromkeys(unknown))
            owners = (
                select(FaceName.name, Photo.sha256).select_from(FaceName).join(Face).join(Photo)
            )
            wanted = owners.where(FaceName.study_id == self._study_id, FaceName.name.in_(unknown))
            self._sha256.update((name, sha256) for name, sha256 in self._session.execute(wanted))


def _candidates(file: PhotoFile) -> Iterator[str]:
    yield file.name
    if file.folder:
        yield f"{file.folder}/{file.name}"
    stem, extension = splitext(file.name)
    for number in count(2):
        yield f"{stem} ({number}){extension}"


class _StoredFace(NamedTuple):
    id: int
    name: str


def _stored_faces(
    session: Session, study_id: int, arrivals: Sequence[Arrival]
) -> dict[str, list[_StoredFace]]:
    faces = defaultdict(list)
    query = (
        select(Photo.sha256, Face.id, Face.name)
        .join(Face)
        .where(
            Photo.study_id == study_id, Photo.sha256.in_({arrival.sha256 for arrival in arrivals})
        )
    )
    for sha256, face_id, name in sorted(session.execute(query)):
        faces[sha256].append(_StoredFace(face_id, name))
    return faces


def _insert_photos(
    session: Session, study_id: int, new: "list[tuple[str, PreparedPhoto, list[str]]]"
) -> None:
    if not new:
        return
    connection = session.connection()
    photos = [
        {"study_id": study_id, "sha256": sha256, "width": photo.width, "height": photo.height}
        for sha256, photo, _ in new
    ]
    inserted = connection.execute(insert(Photo).returning(Photo.sha256, Photo.id), photos)
    ids = {sha256: photo_id for sha256, photo_id in inserted}  # noqa: C416
    images, faces = [], []
    for sha256, photo, names in new:
        images.append({"photo_id": ids[sha256], "part": 0, "data": photo.data})
        for number, (name, face) in enumerate(zip(names, photo.faces, strict=True), start=1):
            part = number if face.crop else 0
            if face.crop:
                images.append({"photo_id": ids[sha256], "part": part, "data": face.crop})
            faces.append(
                {
                    "study_id": study_id,
                    "photo_id": ids[sha256],
                    "name": name,
                    "crop_part": part,
                    "part": part,
                    "face_found": face.found,
                    "detector": face.detector,
                    "geometry": face.geometry,
                }
            )
    connection.execute(insert(Image), images)
    connection.execute(insert(Face), faces)

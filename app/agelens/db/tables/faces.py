"""Photos, the faces in them, and the faces' features."""

from sqlalchemy import Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from agelens.db.tables.base import NEVER_REUSE_IDS, Base, CreatedAt, Document, Id, owned_by


class Photo(Base):
    __tablename__ = "photos"
    __table_args__ = (UniqueConstraint("study_id", "sha256"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    sha256: Mapped[str]  # of the file as it arrived
    width: Mapped[int]
    height: Mapped[int]
    created_at: Mapped[CreatedAt]


class Image(Base):
    """JPEG bytes, apart from everything that is listed or searched."""

    __tablename__ = "images"

    photo_id: Mapped[int] = mapped_column(owned_by("photos"), primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)  # 0 is the whole photo; crops count from 1
    data: Mapped[bytes]


class Face(Base):
    __tablename__ = "faces"
    __table_args__ = (
        UniqueConstraint("study_id", "name"),
        Index(None, "study_id", "id"),
        Index(None, "study_id", "person"),
        Index(
            "ix_faces_checks",
            "study_id",
            sqlite_where=text("check_age IS NOT NULL"),
            postgresql_where=text("check_age IS NOT NULL"),
        ),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    photo_id: Mapped[int] = mapped_column(owned_by("photos"), index=True)
    name: Mapped[str]  # in NFC; the `image` column of every table
    crop_part: Mapped[int] = mapped_column(default=0)  # its aligned crop in `images`, or 0 for none
    part: Mapped[int] = mapped_column(default=0)  # the image in use: crop_part, or 0 by choice
    face_found: Mapped[bool]
    detector: Mapped[str]
    geometry: Mapped[Document]
    excluded: Mapped[bool] = mapped_column(default=False)
    real_age: Mapped[float | None]
    person: Mapped[str | None]
    condition: Mapped[str | None]
    check_age: Mapped[float | None]  # set on a check face: the answer to expect
    extra: Mapped[Document]  # the other metadata columns


class FaceName(Base):
    """Every name that a face answers to, its own included."""

    __tablename__ = "face_names"

    study_id: Mapped[int] = mapped_column(owned_by("studies"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    face_id: Mapped[int] = mapped_column(owned_by("faces"), index=True)


class FeatureVector(Base):
    __tablename__ = "features"

    face_id: Mapped[int] = mapped_column(owned_by("faces"), primary_key=True)
    extractor: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]

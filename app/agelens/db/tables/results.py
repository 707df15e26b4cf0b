"""What the worker works out from the ratings. All of it can be computed again."""

from typing import Any

from sqlalchemy import JSON, Index
from sqlalchemy.orm import Mapped, mapped_column

from agelens.db.tables.base import Base, CreatedAt, Document, owned_by


class FaceStatistics(Base):
    __tablename__ = "face_statistics"
    __table_args__ = (Index(None, "study_id", "perceived_age"), Index(None, "study_id", "sd"))

    face_id: Mapped[int] = mapped_column(owned_by("faces"), primary_key=True, autoincrement=False)
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    n_ratings: Mapped[int]
    perceived_age: Mapped[float]
    sd: Mapped[float | None]
    ci_low: Mapped[float | None]
    ci_high: Mapped[float | None]
    adjusted_age: Mapped[float | None]


class RaterStatistics(Base):
    __tablename__ = "rater_statistics"

    rater_id: Mapped[int] = mapped_column(owned_by("raters"), primary_key=True, autoincrement=False)
    study_id: Mapped[int] = mapped_column(owned_by("studies"), index=True)
    n_ratings: Mapped[int]
    bias: Mapped[float | None]
    noise: Mapped[float | None]
    flags: Mapped[Document]  # the reason, by flag


class Result(Base):
    """A study-wide statistic, such as the SD curve."""

    __tablename__ = "results"

    study_id: Mapped[int] = mapped_column(owned_by("studies"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int]  # the study's, when it was read
    computed_at: Mapped[CreatedAt]
    value: Mapped[Any] = mapped_column(JSON)

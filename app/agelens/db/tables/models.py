"""Training runs and what they predict."""

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from agelens.db.tables.base import (
    NEVER_REUSE_IDS,
    Base,
    CreatedAt,
    Document,
    Id,
    owned_by,
    refers_to,
)


class ModelRun(Base):
    __tablename__ = "model_runs"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"), index=True)
    # building (its rows are still being written), abandoned (by a dead job), ready,
    # or with only its scores left: pruned (for its age) or erased (it held an erased face)
    state: Mapped[str] = mapped_column(default="building")
    active: Mapped[bool] = mapped_column(default=False)
    job_id: Mapped[int | None]  # so that a job run again replaces its own attempt
    prior_run_id: Mapped[int | None] = mapped_column(refers_to("model_runs"))
    preset: Mapped[str]
    extractor: Mapped[str]
    revision: Mapped[int]  # the study's, when it was read
    n_faces: Mapped[int]
    n_rated: Mapped[int]
    n_ratings: Mapped[int]
    settings: Mapped[Document]
    scores: Mapped[Document]
    group_report: Mapped[Document]
    created_at: Mapped[CreatedAt]


class ModelFile(Base):
    """A run's model file, in pieces small enough to write without keeping raters waiting."""

    __tablename__ = "model_files"

    run_id: Mapped[int] = mapped_column(owned_by("model_runs"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Prediction(Base):
    __tablename__ = "predictions"

    run_id: Mapped[int] = mapped_column(owned_by("model_runs"), primary_key=True)
    face_id: Mapped[int] = mapped_column(owned_by("faces"), primary_key=True, index=True)
    age: Mapped[float]
    low: Mapped[float]
    high: Mapped[float]
    unusual: Mapped[bool] = mapped_column(default=False)
    out_of_fold: Mapped[float | None]  # of a rated face, by a model that never saw its ratings
    assisted_age: Mapped[float | None]
    age_group: Mapped[str | None]
    group_probabilities: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    group_position: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))

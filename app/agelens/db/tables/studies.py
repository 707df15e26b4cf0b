"""A study and what was imported into it."""

from sqlalchemy import Dialect, Text, TypeDecorator
from sqlalchemy.orm import Mapped, mapped_column

from agelens.db.settings import StudySettings, parse_settings
from agelens.db.tables.base import NEVER_REUSE_IDS, Base, CreatedAt, Document, Id, owned_by


class SettingsText(TypeDecorator[StudySettings]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: StudySettings | None, dialect: Dialect) -> str | None:
        return None if value is None else value.model_dump_json()

    def process_result_value(self, value: str | None, dialect: Dialect) -> StudySettings | None:
        return None if value is None else parse_settings(value)


class Study(Base):
    __tablename__ = "studies"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    design: Mapped[str]  # learn, paper or survey
    features: Mapped[str]  # dinov2 or lbp
    state: Mapped[str] = mapped_column(default="open")  # open, paused or closed
    settings: Mapped[StudySettings] = mapped_column(SettingsText, default=StudySettings())
    simulated: Mapped[bool] = mapped_column(default=False)  # its raters are not people
    credit: Mapped[str] = mapped_column(default="")  # source and licence of public data
    # Rises with every change to ratings, faces or metadata: stored results compare with it.
    revision: Mapped[int] = mapped_column(default=0)
    # Ratings collected here, saved or reserved. Imported ones cost nothing; excluded ones did.
    spent: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[CreatedAt]


class Import(Base):
    __tablename__ = "imports"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"), index=True)
    kind: Mapped[str]  # faces, ratings or metadata
    source: Mapped[str]
    # Its ratings exist for everyone else only once this is "done", so that a large table can be
    # written in many short transactions and still arrive whole or not at all.
    state: Mapped[str] = mapped_column(default="done")
    options: Mapped[Document]
    job_id: Mapped[int | None]
    fingerprint: Mapped[str | None]  # of a table's content, to know it when it comes again
    report: Mapped[Document]
    created_at: Mapped[CreatedAt]


class UploadChunk(Base):
    """Part of a file on its way from a browser to a worker, which may be on another machine."""

    __tablename__ = "upload_chunks"

    import_id: Mapped[int] = mapped_column(owned_by("imports"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]

"""Background work. These rows are the record; the job engine's own tables are disposable."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from agelens.db.tables.base import NEVER_REUSE_IDS, Base, CreatedAt, Document, Id, owned_by


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "study_id", "kind"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    kind: Mapped[str]
    params: Mapped[Document]  # the handler's keyword arguments: ids and options, no personal data
    # waiting, running, done, failed or cancelled
    state: Mapped[str] = mapped_column(default="waiting", index=True)
    automatic: Mapped[bool] = mapped_column(default=False)  # nobody pressed a button for it
    attempt: Mapped[int] = mapped_column(default=1)
    worker_id: Mapped[str | None]
    workers_lost: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int | None]  # the study's, when the job began
    progress: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="")  # the present step, the result or the error
    created_at: Mapped[CreatedAt]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    @property
    def unfinished(self) -> bool:
        return self.state in ("waiting", "running")


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]

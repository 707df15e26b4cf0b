"""People with a password, and what they have done."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from agelens.db.tables.base import NEVER_REUSE_IDS, Base, CreatedAt, Document, Id, owned_by


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]  # admin, researcher or annotator
    password_hash: Mapped[str]
    created_at: Mapped[CreatedAt]

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"


class Membership(Base):
    """Lets a researcher read a study, or a named annotator rate in it."""

    __tablename__ = "memberships"

    user_id: Mapped[int] = mapped_column(owned_by("users"), primary_key=True)
    study_id: Mapped[int] = mapped_column(owned_by("studies"), primary_key=True)


class Credential(Base):
    """A secret that stands for a user. Only its hash is kept."""

    __tablename__ = "credentials"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    kind: Mapped[str]  # session, api, or setup: the link that creates the first admin
    token_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int | None] = mapped_column(owned_by("users"))
    label: Mapped[str] = mapped_column(default="")
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime | None]


class Attempt(Base):
    """One try at something throttled. It lives here so that all web processes count together."""

    __tablename__ = "attempts"

    id: Mapped[Id]
    key: Mapped[str] = mapped_column(index=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class AuditEntry(Base):
    """Outlives what it speaks of, so it holds row ids and never file names or participant ids."""

    __tablename__ = "audit_log"

    id: Mapped[Id]
    at: Mapped[CreatedAt]
    actor: Mapped[str]
    action: Mapped[str]
    study_id: Mapped[int | None] = mapped_column(index=True)
    detail: Mapped[Document]

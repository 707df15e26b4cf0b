"""Who rates, what waits to be rated, and the answers."""

from datetime import datetime
from random import random

from sqlalchemy import Index, UniqueConstraint, select, text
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
from agelens.db.tables.studies import Import


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


def pseudonym(rater_id: int) -> str:
    return f"r{rater_id}"


class Invitation(Base):
    __tablename__ = "invitations"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"), index=True)
    code: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]  # open, single, prolific or panel
    label: Mapped[str] = mapped_column(default="")
    max_raters: Mapped[int | None]
    expires_at: Mapped[datetime | None]
    revoked: Mapped[bool] = mapped_column(default=False)
    id_parameter: Mapped[str | None]  # the query parameter that carries a participant's id
    return_url: Mapped[str | None]
    exit_codes: Mapped[Document]  # by outcome
    created_at: Mapped[CreatedAt]


class Consent(Base):
    """A wording that at least one rater agreed to."""

    __tablename__ = "consents"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"), index=True)
    text: Mapped[str]
    created_at: Mapped[CreatedAt]


class Rater(Base):
    __tablename__ = "raters"
    __table_args__ = (
        UniqueConstraint("study_id", "participant_id"),
        UniqueConstraint("study_id", "user_id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    source: Mapped[str]  # link, account, import or simulated
    participant_id: Mapped[str | None]  # from a panel or an imported table: personal data
    panel_ids: Mapped[Document]  # the panel's other ids
    invitation_id: Mapped[int | None] = mapped_column(refers_to("invitations"), index=True)
    user_id: Mapped[int | None] = mapped_column(refers_to("users"))
    consent_id: Mapped[int | None] = mapped_column(refers_to("consents"))
    own_age: Mapped[float | None]
    answers: Mapped[Document]  # by question
    stage: Mapped[str] = mapped_column(default="rating")  # see services.rating.path
    outcome: Mapped[str | None]  # completed, no_consent, screened_out or no_work
    excluded: Mapped[str | None]  # by whom: auto or admin
    trusted: Mapped[bool] = mapped_column(default=False)  # an admin overruled the screening
    created_at: Mapped[CreatedAt]
    last_seen_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    answered: Mapped[int] = mapped_column(default=0)  # trials of every kind, answered here

    @property
    def pseudonym(self) -> str:
        return pseudonym(self.id)


class RaterSession(Base):
    __tablename__ = "rater_sessions"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    rater_id: Mapped[int] = mapped_column(owned_by("raters"), index=True)
    # Anyone who knows a participant id can resume, so a session sees only what came after it.
    after_position: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[CreatedAt]


class QueueEntry(Base):
    """A face that was chosen for rating. It stays when it is full, as the record of why."""

    __tablename__ = "queue"
    __table_args__ = (
        _partial_index(
            "ix_queue_open", "study_id", "priority", "taken", "shuffle", where="taken < target"
        ),
        Index(None, "study_id"),
    )

    face_id: Mapped[int] = mapped_column(owned_by("faces"), primary_key=True, autoincrement=False)
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    target: Mapped[int]
    taken: Mapped[int] = mapped_column(default=0)  # counted ratings and live reservations
    skips: Mapped[int] = mapped_column(default=0)  # "can't tell" answers
    priority: Mapped[int] = mapped_column(default=0)  # lower goes first
    shuffle: Mapped[float] = mapped_column(default=random)
    strategy: Mapped[str]  # survey, clusters, panel, variance, random...
    reason: Mapped[str]


class Trial(Base):
    """One showing of one face to one rater, or one imported rating."""

    __tablename__ = "trials"
    __table_args__ = (
        Index(None, "face_id", "rater_id"),
        Index(None, "rater_id", "position"),
        Index(None, "study_id"),
        _partial_index("ix_trials_held", "rater_id", where="state = 'reserved'"),
        _partial_index("ix_trials_excluded", "study_id", where="excluded IS NOT NULL"),
        _partial_index("ix_trials_import", "import_id", where="import_id IS NOT NULL"),
        _partial_index("ix_trials_after", "previous_face_id", where="previous_face_id IS NOT NULL"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(owned_by("studies"))
    face_id: Mapped[int] = mapped_column(owned_by("faces"))
    rater_id: Mapped[int | None] = mapped_column(owned_by("raters"))
    import_id: Mapped[int | None] = mapped_column(owned_by("imports"))
    kind: Mapped[str] = mapped_column(default="main")  # main, practice, check or repeat
    # reserved, expired, rated (it has an age), or skipped ("can't tell / not a face")
    state: Mapped[str] = mapped_column(default="rated")
    age: Mapped[float | None]
    # Why it is left out: rater (its rater is excluded), admin, late (the face was full) or import.
    excluded: Mapped[str | None]
    position: Mapped[int | None]  # among its rater's answers, from 1
    previous_face_id: Mapped[int | None] = mapped_column(refers_to("faces"))
    response_ms: Mapped[int | None]
    rated_at: Mapped[datetime | None]


# Every rating, of any kind and excluded or not, but for those of an unfinished import.
RATED = (Trial.state == "rated") & (
    Trial.import_id.is_(None)
    | Trial.import_id.in_(select(Import.id).where(Import.state == "done").correlate(None))
)
# The ratings that statistics rest on, where their face is not excluded.
COUNTED = RATED & (Trial.kind == "main") & Trial.excluded.is_(None)

"""Signing in: sessions, API tokens, and the one-time link that creates the first admin."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.database import Database
from agelens.db.tables import Credential, User
from agelens.errors import InvalidInput, NotFound, NotSignedIn
from agelens.services import accounts, audit, passwords, throttle
from agelens.services.throttle import Limit
from agelens.services.tokens import digest, new_token

Kind = Literal["session", "api", "setup"]
SESSION_LIFE = timedelta(days=14)
_LIVES = {"session": SESSION_LIFE, "setup": timedelta(days=1)}
_LONGEST_LABEL = 100


def issue(session: Session, kind: Kind, user_id: int | None = None, label: str = "") -> str:
    session.execute(delete(Credential).where(Credential.expires_at <= now()))
    token = new_token()
    expires_at = now() + _LIVES[kind] if kind in _LIVES else None
    session.add(
        Credential(
            kind=kind, token_hash=digest(token), user_id=user_id, label=label, expires_at=expires_at
        )
    )
    return token


def user_for(session: Session, kind: Kind, token: str) -> User | None:
    return session.scalar(select(User).join(Credential).where(_is_live(kind, token)))


def check_password(db: Database, name: str, password: str, *, address: str) -> User:
    name = accounts.normal_name(name)
    # The tight limit is per name and address, so a stranger cannot easily lock a user out.
    limits = (
        Limit(f"sign-in as {name}", most=50, minutes=15),
        Limit(f"sign-in from {address}", most=100, minutes=15),
        Limit(f"sign-in from {address} as {name}", most=5, minutes=15),
    )
    throttle.spend(db, *limits)
    with db.read() as session:
        user = accounts.find(session, name)
    right = passwords.matches(password, user.password_hash if user else None)
    with db.write() as session:
        if user and right:
            throttle.refund(session, *limits)
            return user
        if user:  # an unknown name may be a password typed in the wrong field
            audit.record(session, actor=user.name, action="wrong password")
    raise InvalidInput("The name or the password is wrong.")


def start_session(session: Session, user: User) -> str:
    audit.record(session, actor=user.name, action="signed in")
    return issue(session, "session", user.id)


def end_session(session: Session, token: str) -> None:
    session.execute(delete(Credential).where(_is_live("session", token)))


def setup_token(session: Session) -> str | None:
    """A token for the link that creates the admin, while there is none."""
    return None if accounts.has_admin(session) else issue(session, "setup")


def check_setup_token(session: Session, token: str) -> None:
    live = session.scalar(select(Credential.id).where(_is_live("setup", token)))
    if live is None or accounts.has_admin(session):
        raise NotFound(
            "This set-up link has been used or has expired. While there is no admin, "
            "`agelens serve` prints a new one each time it starts."
        )


def create_first_admin(session: Session, token: str, *, name: str, password_hash: str) -> User:
    check_setup_token(session, token)
    used = delete(Credential).where(Credential.kind == "setup").returning(Credential.id)
    if not session.scalars(used).all():
        raise NotSignedIn("Someone else has just used this link.")
    return accounts.create(
        session, name=name, role="admin", password_hash=password_hash, actor=audit.SYSTEM
    )


def create_api_token(session: Session, user: User, label: str) -> str:
    if not (0 < len(label.strip()) <= _LONGEST_LABEL and label.isprintable()):
        raise InvalidInput(f"Give the token a name of up to {_LONGEST_LABEL} characters.")
    audit.record(session, actor=user.name, action="API token created")
    return issue(session, "api", user.id, label.strip())


def api_tokens(session: Session, user: User) -> Sequence[Credential]:
    return session.scalars(select(Credential).where(_api_of(user)).order_by(Credential.id)).all()


def revoke_api_token(session: Session, user: User, token_id: int) -> None:
    session.execute(delete(Credential).where(_api_of(user), Credential.id == token_id))
    audit.record(session, actor=user.name, action="API token revoked")


def _api_of(user: User) -> ColumnElement[bool]:
    return (Credential.kind == "api") & (Credential.user_id == user.id)


def _is_live(kind: Kind, token: str) -> ColumnElement[bool]:
    unexpired = Credential.expires_at.is_(None) | (Credential.expires_at > now())
    return (Credential.kind == kind) & (Credential.token_hash == digest(token)) & unexpired

"""Users, their roles, and the studies they belong to."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Literal, get_args

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agelens.db.tables import Credential, Membership, Study, User
from agelens.errors import Conflict, InvalidInput, NotFound
from agelens.services import audit

Role = Literal["admin", "researcher", "annotator"]
_LONGEST_NAME = 100


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def create(session: Session, *, name: str, role: str, password_hash: str, actor: str) -> User:
    name = normal_name(name)
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable() and name[0].isalnum()):
        raise InvalidInput(
            f"A user name starts with a letter or digit and has up to {_LONGEST_NAME} characters."
        )
    if role not in get_args(Role):
        raise InvalidInput("The role must be admin, researcher or annotator.")
    if find(session, name):
        raise Conflict(f"There is already a user named “{name}”.")
    user = User(name=name, role=role, password_hash=password_hash)
    session.add(user)
    session.flush()
    audit.record(session, actor=actor, action="user created", user=name, role=role)
    return user


def find(session: Session, name: str) -> User | None:
    name = normal_name(name)
    return session.scalar(select(User).where(User.name == name)) if name.isprintable() else None


def named(session: Session, name: str) -> User:
    user = find(session, name)
    if user is None:
        raise NotFound(f"There is no user named “{name}”.")
    return user


def get(session: Session, user_id: int) -> User:
    user = session.get(User, user_id)
    if user is None:
        raise NotFound("There is no such user.")
    return user


def everyone(session: Session) -> Sequence[User]:
    return session.scalars(select(User).order_by(User.role, User.name)).all()


def has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).where(User.role == "admin").limit(1)) is not None


def set_password(session: Session, user_id: int, password_hash: str, *, actor: str) -> None:
    """Also ends the user's sessions and API tokens, in case the old password was stolen."""
    user = get(session, user_id)
    user.password_hash = password_hash
    session.execute(delete(Credential).where(Credential.user_id == user_id))
    audit.record(session, actor=actor, action="password changed", user=user.name)


def remove(session: Session, user_id: int, *, actor: str) -> None:
    user = get(session, user_id)
    admins = session.scalars(select(User.id).where(User.role == "admin").with_for_update()).all()
    if list(admins) == [user_id]:
        raise Conflict("This is the only admin. Add another before removing this one.")
    session.delete(user)
    audit.record(session, actor=actor, action="user removed", user=user.name)


def study_ids(session: Session, user_id: int) -> set[int]:
    return set(session.scalars(select(Membership.study_id).where(Membership.user_id == user_id)))


def set_studies(session: Session, user_id: int, studies: Collection[int], *, actor: str) -> None:
    user = get(session, user_id)
    existing = list(session.scalars(select(Study.id).where(Study.id.in_(studies))))
    session.execute(delete(Membership).where(Membership.user_id == user_id))
    session.add_all(Membership(user_id=user_id, study_id=study_id) for study_id in existing)
    audit.record(session, actor=actor, action="access changed", user=user.name, studies=existing)

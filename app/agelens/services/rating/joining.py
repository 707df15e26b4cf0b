"""Becoming a study's rater, or coming back as one."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import Invitation, Rater, RaterSession, Study, User
from agelens.errors import Conflict, Forbidden, InvalidInput
from agelens.services import audit, invitations, queue, studies, throttle
from agelens.services.rating import path
from agelens.services.tokens import digest, new_token

# High enough for a lecture hall behind one address.
JOINS_FROM_ONE_ADDRESS, JOIN_MINUTES = 1000, 10
_PARTICIPANT_ID = re.compile(r"[\w.@:+=|/-]{1,128}")


class Recruit(NamedTuple):
    """Who a panel says has arrived. Nothing vouches for these ids."""

    participant_id: str | None = None
    other_ids: Mapping[str, str] = {}


def count_arrival(db: Database, address: str) -> None:
    throttle.spend(db, throttle.Limit(f"join from {address}", JOINS_FROM_ONE_ADDRESS, JOIN_MINUTES))


def recruit_from(invitation: Invitation, query: Mapping[str, str]) -> Recruit:
    if invitation.id_parameter is None:
        return Recruit()
    participant_id = query.get(invitation.id_parameter, "").strip()
    if not _PARTICIPANT_ID.fullmatch(participant_id):
        raise InvalidInput(
            "This link has no participant id, or still has a placeholder in its place. "
            "Open the study from your panel's own page, which fills it in."
        )
    # Researchers may rename the panel's parameters, so whatever comes with the id is kept.
    others = [(name, value) for name, value in query.items() if name != invitation.id_parameter]
    plain = [pair for pair in others if all(map(_PARTICIPANT_ID.fullmatch, pair))]
    return Recruit(participant_id, dict(plain[:10]))


def rater_of(session: Session, token: str) -> Rater | None:
    with_token = select(Rater).join(RaterSession).where(RaterSession.token_hash == digest(token))
    return session.scalar(with_token)


def has_come_before(session: Session, study_id: int, recruit: Recruit) -> bool:
    rater = _with_id(session, study_id, recruit)
    return rater is not None and rater.invitation_id is not None


def _with_id(session: Session, study_id: int, recruit: Recruit) -> Rater | None:
    if recruit.participant_id is None:
        return None
    same = select(Rater).filter_by(study_id=study_id, participant_id=recruit.participant_id)
    return session.scalar(same)


def check_admission(session: Session, invitation: Invitation, study: Study) -> None:
    if study.state == "closed":
        raise Conflict("This study is closed.")
    if study.state == "paused":
        raise Conflict("This study is paused. Please try again later.")
    match invitations.refusal(session, invitation):
        case "expired":
            raise Forbidden("This invitation has expired.")
        case "full":
            raise Forbidden("This invitation has no places left.")


def join(session: Session, code: str, recruit: Recruit) -> tuple[Rater, str]:
    """Returns the rater and their token. A participant id always leads to the same rater."""
    study = queue.lock(session, invitations.by_code(session, code).study_id)
    session.expire_all()  # the invitation may have been revoked before the lock was had
    invitation = invitations.by_code(session, code)
    # One known only from an imported table is the same rater, but has agreed to nothing here.
    rater = _with_id(session, study.id, recruit) or Rater(study_id=study.id, source="link")
    if rater.invitation_id is not None:
        audit.record(
            session, actor=audit.SYSTEM, action="rater resumed", study_id=study.id, rater=rater.id
        )
        return rater, _open_session(session, rater)
    rater.participant_id, rater.panel_ids = recruit.participant_id, dict(recruit.other_ids)
    rater.stage = path.first_stage(study.settings)
    try:
        check_admission(session, invitation, study)
    except (Conflict, Forbidden):
        if recruit.participant_id is None:
            raise
        path.end(rater, "no_work")  # a paid recruit leaves with a code, whatever happens
    rater.invitation_id = invitation.id
    return rater, _open_session(session, rater)


def join_as_user(session: Session, user: User, study_id: int) -> tuple[Rater, str]:
    studies.get_visible(session, user, study_id)
    study = queue.lock(session, study_id)
    rater = session.scalar(select(Rater).filter_by(study_id=study_id, user_id=user.id)) or Rater(
        study_id=study_id, source="account", user_id=user.id, stage=path.first_stage(study.settings)
    )
    return rater, _open_session(session, rater)


def _open_session(session: Session, rater: Rater) -> str:
    session.add(rater)
    session.flush()
    token = new_token()
    session.add(
        RaterSession(token_hash=digest(token), rater_id=rater.id, after_position=rater.answered)
    )
    session.flush()
    return token

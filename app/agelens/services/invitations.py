"""The links that raters join by."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import case, func, select, update
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.tables import Invitation, Rater, Trial
from agelens.errors import Forbidden, NotFound
from agelens.services import audit, queue
from agelens.services.rating import reservations
from agelens.services.tokens import new_token
from agelens.services.validation import validated

Outcome = Literal["completed", "no_consent", "screened_out", "no_work"]
OUTCOMES: dict[Outcome, str] = {
    "completed": "Completed",
    "no_consent": "No consent",
    "screened_out": "Screened out",
    "no_work": "No work left",
}
PROLIFIC_EXTRA_IDS = ("STUDY_ID", "SESSION_ID")
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
_ID_PARAMETERS = {"prolific": "PROLIFIC_PID", "panel": "pid"}

_Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    kind: Literal["open", "single", "prolific", "panel"] = "open"
    label: str = Field("", max_length=100, pattern=r"^[^\x00-\x1f]*$")
    max_raters: int | None = Field(None, ge=1, le=1_000_000)
    days: float | None = Field(None, gt=0, le=3650, description="Until it admits nobody new.")
    id_parameter: _Word | None = Field(None, description="Carries the participant's id.")
    return_url: str | None = Field(
        None,
        max_length=1000,
        pattern=r"^https?://[^\s\x00-\x1f]+$",
        description="Where a panel's raters go at the end; {code} and {id} are filled in.",
    )
    exit_codes: dict[Outcome, _Word] = Field(
        default_factory=dict, description="A panel's code for each outcome; random if not given."
    )


def create(session: Session, study_id: int, terms: Mapping[str, Any], *, actor: str) -> Invitation:
    chosen = validated(Terms, terms)
    invitation = Invitation(
        study_id=study_id,
        code=new_token(),
        kind=chosen.kind,
        label=chosen.label,
        max_raters=1 if chosen.kind == "single" else chosen.max_raters,
        expires_at=now() + timedelta(days=chosen.days) if chosen.days else None,
        exit_codes={
            outcome: chosen.exit_codes.get(outcome) or secrets.token_hex(4).upper()
            for outcome in OUTCOMES
        },
    )
    if chosen.kind in _ID_PARAMETERS:
        invitation.id_parameter = chosen.id_parameter or _ID_PARAMETERS[chosen.kind]
        invitation.return_url = _PROLIFIC_RETURN if chosen.kind == "prolific" else chosen.return_url
    session.add(invitation)
    session.flush()
    audit.record(
        session, actor=actor, action="invitation created", study_id=study_id, id=invitation.id
    )
    return invitation


def link(invitation: Invitation, base_url: str) -> str:
    """Ready to paste: Prolific fills in its own placeholders."""
    address = f"{base_url}/join/{invitation.code}"
    if invitation.kind == "prolific":
        names = {invitation.id_parameter: "PROLIFIC_PID"} | {n: n for n in PROLIFIC_EXTRA_IDS}
        return f"{address}?" + "&".join(f"{ours}={{{{%{its}%}}}}" for ours, its in names.items())
    return f"{address}?{invitation.id_parameter}=" if invitation.id_parameter else address


def return_link(invitation: Invitation, code: str, participant_id: str | None) -> str | None:
    if invitation.return_url is None:
        return None
    with_code = invitation.return_url.replace("{code}", quote(code, safe=""))
    return with_code.replace("{id}", quote(participant_id or "", safe=""))


def of_study(session: Session, study_id: int) -> list[tuple[Invitation, int]]:
    """Newest first, each with the number of raters that it has admitted."""
    admitted = select(func.count(Rater.id)).where(Rater.invitation_id == Invitation.id)
    query = select(Invitation, admitted.scalar_subquery()).where(Invitation.study_id == study_id)
    return [(each, count) for each, count in session.execute(query.order_by(Invitation.id.desc()))]


def by_code(session: Session, code: str) -> Invitation:
    found = code.isascii() and code.isprintable()
    invitation = session.scalar(select(Invitation).filter_by(code=code)) if found else None
    if invitation is None:
        raise NotFound("This invitation link is not valid. Check that you copied all of it.")
    if invitation.revoked:
        raise Forbidden("This invitation has been withdrawn.")
    return invitation


def refusal(session: Session, invitation: Invitation) -> str | None:
    """Why it admits nobody new: "expired" or "full". Those who declined take no place."""
    if invitation.expires_at is not None and invitation.expires_at <= now():
        return "expired"
    if invitation.max_raters is None:
        return None
    admitted = select(func.count(Rater.id)).where(Rater.invitation_id == invitation.id)
    if invitation.kind != "single":
        admitted = admitted.where(Rater.outcome.is_(None) | (Rater.outcome == "completed"))
    return "full" if (session.scalar(admitted) or 0) >= invitation.max_raters else None


def revoke(session: Session, study_id: int, invitation_id: int, *, actor: str) -> None:
    """Also stops those who joined by it, as the link may have reached the wrong people."""
    queue.lock(session, study_id)
    invitation = session.get(Invitation, invitation_id)
    if invitation is None or invitation.study_id != study_id:
        raise NotFound("There is no such invitation.")
    invitation.revoked = True
    at_work = (Rater.invitation_id == invitation_id) & (Rater.stage != "done")
    reservations.release(session, study_id, Trial.rater_id.in_(select(Rater.id).where(at_work)))
    outcome = case((Rater.answered > 0, "completed"), else_="no_work")
    dismissal = update(Rater).values(stage="done", outcome=outcome, finished_at=now())
    session.execute(dismissal.where(at_work))
    audit.record(
        session, actor=actor, action="invitation revoked", study_id=study_id, id=invitation_id
    )

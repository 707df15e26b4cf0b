"""A rater's way through a study: consent, questions, instructions, rating, and the exit code.

The stage lives on the server and only moves forward, so a reload escapes nothing.
"""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.settings import StudySettings
from agelens.db.tables import Consent, Invitation, Rater, Study, Trial
from agelens.errors import Conflict, InvalidInput
from agelens.services import invitations, queue
from agelens.services.invitations import Outcome
from agelens.services.rating import reservations
from agelens.services.rating.ages import parse_age

LONGEST_ANSWER = 500


class Reply(NamedTuple):
    """What a rater says before the first face. Each stage reads its own part."""

    consent: bool | None = None
    consent_version: str | None = None  # of the text that was on screen
    own_age: object = None
    answers: Mapping[str, str] = {}


class Exit(NamedTuple):
    code: str | None
    return_url: str | None


def stages(settings: StudySettings) -> list[str]:
    asks = settings.ask_age or settings.min_rater_age or settings.questions
    optional = {"consent": settings.consent, "questions": asks}
    return [*(stage for stage, used in optional.items() if used), "instructions", "rating"]


def first_stage(settings: StudySettings) -> str:
    return stages(settings)[0]


def consent_version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def advance(session: Session, study: Study, rater: Rater, reply: Reply) -> None:
    """Take the reply to the rater's present stage, and move on."""
    if rater.stage == "consent":
        _take_consent(session, study, rater, reply)
    elif rater.stage == "questions":
        _take_answers(study.settings, rater, reply)
    elif rater.stage == "instructions":
        rater.stage = "rating"


def advance_to_rating(session: Session, study: Study, rater: Rater, reply: Reply) -> None:
    """Every stage at once, for a front end that has shown them in its own way."""
    while rater.stage not in ("rating", "done"):
        advance(session, study, rater, reply)


def finish(session: Session, rater: Rater) -> None:
    """Ends the sitting. Every answer is committed by now, or is part of this transaction."""
    queue.lock(session, rater.study_id)
    session.refresh(rater)
    if rater.stage == "rating":
        reservations.release(session, rater.study_id, Trial.rater_id == rater.id)
        end(rater, "completed" if rater.answered else "no_work")


def end(rater: Rater, outcome: Outcome) -> None:
    rater.stage, rater.outcome, rater.finished_at = "done", outcome, now()


def may_reopen(session: Session, rater: Rater) -> bool:
    """A panel's rater has been paid off; anyone else may come back for faces added since."""
    invitation = session.get(Invitation, rater.invitation_id) if rater.invitation_id else None
    barred = rater.participant_id or rater.excluded or (invitation and invitation.revoked)
    settings = session.get_one(Study, rater.study_id).settings
    has_room = not settings.share_is_done(rater.answered)
    return rater.outcome in ("completed", "no_work") and has_room and not barred


def reopen(session: Session, rater: Rater) -> None:
    if may_reopen(session, rater):
        rater.stage, rater.outcome, rater.finished_at = "rating", None, None


def exit_for(session: Session, rater: Rater) -> Exit:
    invitation = session.get(Invitation, rater.invitation_id) if rater.invitation_id else None
    if invitation is None or rater.outcome is None:
        return Exit(None, None)
    code = invitation.exit_codes[rater.outcome]
    return Exit(code, invitations.return_link(invitation, code, rater.participant_id))


def _take_consent(session: Session, study: Study, rater: Rater, reply: Reply) -> None:
    text = study.settings.consent
    if reply.consent is None:
        raise InvalidInput("This study needs your consent first.")
    if not reply.consent:
        return end(rater, "no_consent")
    if reply.consent_version not in (None, consent_version(text)):
        raise Conflict("The consent text has just changed. Reload the page and read it again.")
    consent = session.scalar(select(Consent).filter_by(study_id=study.id, text=text).limit(1))
    if consent is None:
        session.add(consent := Consent(study_id=study.id, text=text))
        session.flush()
    rater.consent_id = consent.id
    rater.stage = next(stage for stage in stages(study.settings) if stage != "consent")
    return None


def _take_answers(settings: StudySettings, rater: Rater, reply: Reply) -> None:
    answers = {}
    for question in settings.questions:
        answer = reply.answers.get(question.label, "").strip()
        fits = len(answer) <= LONGEST_ANSWER and answer.replace("\u3000", " ").isprintable()
        if not fits or (answer and question.choices and answer not in question.choices):
            raise InvalidInput("One of the answers is too long, or is not among the choices.")
        if answer:
            answers[question.label] = answer
    rater.answers = answers
    if settings.min_rater_age or (settings.ask_age and reply.own_age not in (None, "")):
        rater.own_age = parse_age(reply.own_age)
    if settings.min_rater_age and (rater.own_age or 0) < settings.min_rater_age:
        rater.answers, rater.own_age = {}, None  # nothing is kept of someone too young to take part
        end(rater, "screened_out")
    else:
        rater.stage = "instructions"

"""Rating over JSON: for our own page, and for other front ends such as jsPsych."""

import asyncio
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, SkipValidation
from sqlalchemy.orm import Session

from agelens.errors import InvalidInput, NotSignedIn
from agelens.services import invitations, studies
from agelens.services.rating import joining, path, trials
from agelens.services.rating.ages import parse_age
from agelens.services.rating.answers import Answer
from agelens.services.rating.dealing import Hand
from agelens.services.rating.seat import UNKNOWN_TOKEN
from agelens.terms import MAX_INTEGER
from agelens.web.access import API_PREFIX, PUBLIC, Db, RowId, Token, client_address
from agelens.web.cors import STATUS_HEADER
from agelens.web.pages import root_of

router = APIRouter(tags=["Rating"])


class Upcoming(BaseModel):
    id: int
    image_url: str = Field(description="Fetch it with the same bearer token.")
    position: int = Field(description="Among this rater's trials, from 1.")
    practice: bool


class Current(Upcoming):
    upcoming: list[Upcoming] = Field(description="Reserved too: load their images ahead.")


class Guess(BaseModel):
    age: SkipValidation[float | str | None] = Field(None, description="From 0 to 110.")
    skip: bool = Field(False, description="“Can't tell / not a face”, instead of an age.")
    response_ms: float | None = Field(None, ge=0, description="Since the face appeared.")

    def answer(self) -> Answer:
        if self.skip and self.age is not None:
            raise InvalidInput("Give an age or skip, not both.")
        took = self.response_ms
        whole_ms = None if took is None else round(min(took, MAX_INTEGER))
        return Answer(None if self.skip else parse_age(self.age), whole_ms)


class Introduction(BaseModel):
    consent: bool | None = Field(None, description="Required if the study has a consent text.")
    own_age: float | None = None
    answers: dict[str, str] = Field(default_factory=dict, description="By question.")


class Joined(BaseModel):
    token: str


class Ending(BaseModel):
    outcome: str | None
    code: str | None
    return_url: str | None


_HAND: dict[int | str, dict[str, Any]] = {
    200: {"model": Current},
    204: {"description": f"No trial. {STATUS_HEADER} says waiting, finished, paused or closed."},
}


def describe_hand(hand: Hand, image_url: Callable[[int], str]) -> Current | None:
    shown = [
        Upcoming(
            id=trial.id,
            image_url=image_url(trial.id),
            position=trial.position,
            practice=trial.kind == "practice",  # checks and repeats must look like the rest
        )
        for trial in hand.trials
    ]
    return Current(**vars(shown[0]), upcoming=shown[1:]) if shown else None


def trial_image_url(request: Request) -> Callable[[int], str]:
    return f"{root_of(request)}{API_PREFIX}/trial/{{}}/image".format


def hand_response(hand: Hand, image_url: Callable[[int], str]) -> Response:
    if current := describe_hand(hand, image_url):
        return Response(current.model_dump_json(), media_type="application/json")
    return Response(status_code=204, headers={STATUS_HEADER: hand.status})


async def _deal(request: Request, work: Callable[[Session], Hand]) -> Response:
    hand = await asyncio.wrap_future(request.app.state.writes.submit(work))
    return hand_response(hand, trial_image_url(request))


@router.post("/trial/{trial_id}", responses=_HAND)
async def answer_trial(request: Request, token: Token, trial_id: RowId, guess: Guess) -> Response:
    """Save an answer and get the next trial. Sending it again adds nothing."""
    given = guess.answer()
    return await _deal(request, lambda session: trials.answer(session, token, trial_id, given))


@router.get("/trial/{trial_id}/image", response_class=Response)
async def trial_image(db: Db, token: Token, trial_id: RowId) -> Response:
    """The face, as a JPEG."""

    def read() -> bytes:
        with db.engine.connect() as connection:
            return trials.picture(connection, token, trial_id)

    # A SQLite read waits for no lock, and takes less time than handing it to a thread.
    data = read() if db.is_sqlite else await run_in_threadpool(read)
    return Response(data, media_type="image/jpeg")


@router.get("/trial", responses=_HAND)
async def current_trial(request: Request, token: Token) -> Response:
    """The trial to show now, which stays the same until it is answered."""
    return await _deal(request, lambda session: trials.current(session, token))


@router.put("/trial/{trial_id}", responses=_HAND)
async def amend_trial(request: Request, token: Token, trial_id: RowId, guess: Guess) -> Response:
    """Change the last answer."""
    given = guess.answer()
    return await _deal(request, lambda session: trials.amend(session, token, trial_id, given))


@router.post("/join/{code}", dependencies=PUBLIC)
def join(request: Request, db: Db, code: str, about: Introduction | None = None) -> Joined:
    """Become a rater. A panel's invitation takes the participant's id in the query."""
    joining.count_arrival(db, client_address(request))
    with db.write() as session:
        recruit = joining.recruit_from(invitations.by_code(session, code), request.query_params)
        rater, token = joining.join(session, code, recruit)
        reply = path.Reply(**(about or Introduction()).model_dump())
        path.advance_to_rating(session, studies.get(session, rater.study_id), rater, reply)
    return Joined(token=token)


@router.post("/finish")
def finish(db: Db, token: Token) -> Ending:
    """End the sitting and get its exit code. Call it once every answer is acknowledged."""
    with db.write() as session:
        rater = joining.rater_of(session, token)
        if rater is None:
            raise NotSignedIn(UNKNOWN_TOKEN)
        path.finish(session, rater)
        return Ending(outcome=rater.outcome, **path.exit_for(session, rater)._asdict())

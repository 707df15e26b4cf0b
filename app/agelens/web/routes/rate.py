"""A rater's pages: arriving by a link or an account, the stages, the faces and the exit code."""

from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from sqlalchemy.orm import Session

from agelens.db.tables import Invitation, Rater
from agelens.errors import InvalidInput, NotSignedIn, UserError
from agelens.services import invitations, queue, studies
from agelens.services.rating import joining, path, trials
from agelens.services.rating.seat import UNKNOWN_TOKEN
from agelens.web import rater_pages
from agelens.web.access import API_PREFIX, PUBLIC, Db, RowId, SignedIn, client_address
from agelens.web.api.rating import trial_image_url
from agelens.web.failures import status_of
from agelens.web.pages import redirect, set_cookie, url
from agelens.web.rater_pages import Submitted

_COOKIE_LIFE = timedelta(days=180)


class RaterRoute(APIRoute):
    """Refusals come in the rater's language, and never lead to the staff's sign-in page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_for_rater(request: Request) -> Response:
            try:
                return await handle(request)
            except UserError as error:
                status = 403 if isinstance(error, NotSignedIn) else status_of(error)
                return rater_pages.page(request, None, "refused", status=status, error=str(error))

        return handle_for_rater


router = APIRouter(route_class=RaterRoute)


@router.get("/join/{code}", dependencies=PUBLIC)
def arrive(request: Request, db: Db, code: str) -> Response:
    """Admits nobody new yet: a chat program that previews the link must not use up a place."""
    with db.read() as session:
        invitation = invitations.by_code(session, code)
        study = studies.get(session, invitation.study_id)
        recruit = joining.recruit_from(invitation, request.query_params)
        if _is_here_already(request, session, invitation, recruit):
            return redirect(request, "/rate", study.id)
        try:
            joining.check_admission(session, invitation, study)
            is_new = not joining.has_come_before(session, study.id, recruit)
        except UserError:
            if recruit.participant_id is None:
                raise
            is_new = False
    if is_new:
        action = f"{url(request, '/join', code)}?{request.url.query}".rstrip("?")
        first = path.first_stage(study.settings)
        return rater_pages.stage_page(request, study.settings, first, action)
    joining.count_arrival(db, client_address(request))
    with db.write() as session:
        _, token = joining.join(session, code, recruit)
    return _enter(request, study.id, token)


@router.post("/join/{code}", dependencies=PUBLIC)
def join(request: Request, db: Db, code: str, form: Submitted) -> Response:
    joining.count_arrival(db, client_address(request))
    with db.write() as session:
        invitation = invitations.by_code(session, code)
        study = studies.get(session, invitation.study_id)
        recruit = joining.recruit_from(invitation, request.query_params)
        if _is_here_already(request, session, invitation, recruit):
            return redirect(request, "/rate", study.id)
        rater, token = joining.join(session, code, recruit)
        return _with_cookie(request, _take_stage(request, session, rater, form), study.id, token)


@router.post("/rate/{study_id}/enter")
def enter_with_account(request: Request, user: SignedIn, db: Db, study_id: RowId) -> Response:
    with db.write() as session:
        rater, token = joining.join_as_user(session, user, study_id)
        path.reopen(session, rater)
    return _enter(request, study_id, token)


@router.get("/rate/{study_id}", dependencies=PUBLIC)
def rate(request: Request, db: Db, study_id: RowId) -> Response:
    here, token = url(request, "/rate", study_id), _token(request, study_id)
    with db.write() as session:
        rater = _rater(request, session, study_id)
        settings = studies.get(session, study_id).settings
        sitting = trials.sit_down(session, token) if rater.stage == "rating" else None
        if sitting and sitting.hand.status in ("finished", "closed"):
            path.finish(session, rater)
        leaving = path.exit_for(session, rater)
        may_reopen = path.may_reopen(session, rater)
        closed = studies.get(session, study_id).state == "closed"
    if rater.stage == "done":  # rendered only now that everything is committed
        shown: dict[str, Any] = {"rater": rater, "exit": leaving, "closed": closed, "token": token}
        again = f"{here}/again" if may_reopen and not closed else None
        return rater_pages.page(request, settings, "done", again=again, **shown)
    if sitting is None:
        return rater_pages.stage_page(request, settings, rater.stage, here)
    return rater_pages.rating_page(
        request,
        settings,
        sitting,
        trial_url=url(request, API_PREFIX, "trial"),
        image_url=trial_image_url(request),
        token=token,
        end_url=here,
        leave_url=f"{here}/finish",
    )


@router.post("/rate/{study_id}", dependencies=PUBLIC)
def continue_path(request: Request, db: Db, study_id: RowId, form: Submitted) -> Response:
    with db.write() as session:
        return _take_stage(request, session, _rater(request, session, study_id), form)


@router.post("/rate/{study_id}/finish", dependencies=PUBLIC)
def finish(request: Request, db: Db, study_id: RowId) -> Response:
    with db.write() as session:
        path.finish(session, _rater(request, session, study_id))
    return redirect(request, "/rate", study_id)


@router.post("/rate/{study_id}/again", dependencies=PUBLIC)
def look_for_more(request: Request, db: Db, study_id: RowId) -> Response:
    with db.write() as session:
        path.reopen(session, _rater(request, session, study_id))
    return redirect(request, "/rate", study_id)


def _take_stage(request: Request, session: Session, rater: Rater, form: Submitted) -> Response:
    study = queue.lock(session, rater.study_id)
    session.refresh(rater)
    if form.stage == rater.stage:
        try:
            path.advance(session, study, rater, form.reply(study.settings))
        except InvalidInput as error:
            action = url(request, "/rate", study.id)
            return rater_pages.stage_page(
                request, study.settings, rater.stage, action, status=422, error=str(error)
            )
    return redirect(request, "/rate", study.id)


def _token(request: Request, study_id: int) -> str:
    return request.cookies.get(f"agelens_rater_{study_id}", "")


def _rater(request: Request, session: Session, study_id: int) -> Rater:
    rater = joining.rater_of(session, _token(request, study_id))
    if rater is None or rater.study_id != study_id:
        raise NotSignedIn(UNKNOWN_TOKEN)
    return rater


def _is_here_already(
    request: Request, session: Session, invitation: Invitation, recruit: joining.Recruit
) -> bool:
    rater = joining.rater_of(session, _token(request, invitation.study_id))
    if rater is None or recruit.participant_id not in (None, rater.participant_id):
        return False
    # A personal link means a new person, even on a computer that another has used.
    return invitation.kind != "single" or rater.invitation_id == invitation.id


def _enter(request: Request, study_id: int, token: str) -> Response:
    return _with_cookie(request, redirect(request, "/rate", study_id), study_id, token)


def _with_cookie(request: Request, response: Response, study_id: int, token: str) -> Response:
    set_cookie(request, response, f"agelens_rater_{study_id}", token, _COOKIE_LIFE)
    return response

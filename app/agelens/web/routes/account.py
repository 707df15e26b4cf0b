"""One's own password and API tokens."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.services import accounts, credentials, passwords
from agelens.web.access import Db, RowId, SignedIn, Staff, client_address
from agelens.web.pages import redirect, render
from agelens.web.routes.sign_in import with_session

router = APIRouter(prefix="/account")
Text = Annotated[str, Form()]


@router.get("")
def account_page(request: Request, user: SignedIn, db: Db) -> Response:
    return _page(request, user, db, new_token=None)


@router.post("/password")
def change_password(request: Request, user: SignedIn, db: Db, current: Text, new: Text) -> Response:
    credentials.check_password(db, user.name, current, address=client_address(request))
    hashed = passwords.hash_password(new)
    with db.write() as session:
        accounts.set_password(session, user.id, hashed, actor=user.name)
        token = credentials.issue(session, "session", user.id)
    notice = "Password changed. Your other sessions and your API tokens have ended."
    return with_session(request, redirect(request, "/account", notice=notice), token)


@router.post("/tokens")
def create_token(request: Request, user: Staff, db: Db, label: Text) -> Response:
    with db.write() as session:
        token = credentials.create_api_token(session, user, label)
    return _page(request, user, db, new_token=token)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(request: Request, user: Staff, db: Db, token_id: RowId) -> Response:
    with db.write() as session:
        credentials.revoke_api_token(session, user, token_id)
    return redirect(request, "/account", notice="Token revoked.")


def _page(request: Request, user: SignedIn, db: Db, *, new_token: str | None) -> Response:
    with db.read() as session:
        tokens = credentials.api_tokens(session, user)
    shown = {"tokens": tokens, "new_token": new_token, "shortest": passwords.SHORTEST}
    return render(request, "accounts/account.html", status=200, **shown)

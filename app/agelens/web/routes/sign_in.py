"""Signing in and out, and creating the first admin."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agelens.services import accounts, credentials, passwords
from agelens.web.access import PUBLIC, SESSION_COOKIE, Db, client_address
from agelens.web.pages import redirect, render, set_cookie

router = APIRouter(dependencies=PUBLIC)
Field = Annotated[str, Form()]


@router.get("/sign-in")
def sign_in_page(request: Request, db: Db, next: str = "/") -> Response:
    with db.read() as session:
        has_admin = accounts.has_admin(session)
    return render(request, "accounts/sign_in.html", next=next, has_admin=has_admin)


@router.post("/sign-in")
def sign_in(request: Request, db: Db, name: Field, password: Field, next: Field = "/") -> Response:
    user = credentials.check_password(db, name, password, address=client_address(request))
    with db.write() as session:
        token = credentials.start_session(session, user)
    return with_session(request, redirect(request, next), token)


@router.post("/sign-out")
def sign_out(request: Request, db: Db) -> Response:
    with db.write() as session:
        credentials.end_session(session, request.cookies.get(SESSION_COOKIE, ""))
    return with_session(request, redirect(request, "/sign-in"), "")


@router.get("/setup/{token}")
def setup_page(request: Request, db: Db, token: str) -> Response:
    with db.read() as session:
        credentials.check_setup_token(session, token)
    return render(request, "accounts/setup.html", token=token, shortest=passwords.SHORTEST)


@router.post("/setup/{token}")
def set_up(request: Request, db: Db, token: str, name: Field, password: Field) -> Response:
    with db.read() as session:  # before the costly hash
        credentials.check_setup_token(session, token)
    hashed = passwords.hash_password(password)
    with db.write() as session:
        user = credentials.create_first_admin(session, token, name=name, password_hash=hashed)
        session_token = credentials.start_session(session, user)
    return with_session(request, redirect(request, "/"), session_token)


def with_session(request: Request, response: Response, token: str) -> Response:
    set_cookie(request, response, SESSION_COOKIE, token, credentials.SESSION_LIFE)
    return response

"""Who may call a route. Every route depends on one of the rules here, and a test checks that.

Pages know a user by the session cookie and the API by a bearer token, never the other way round:
so the API needs no defence against forged requests, and a token opens no page.
"""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from agelens.db.database import Database
from agelens.db.tables import Study, User
from agelens.errors import Forbidden, NotSignedIn
from agelens.services import credentials, studies
from agelens.terms import MAX_INTEGER

API_PREFIX = "/api/v1"
SESSION_COOKIE = "agelens_session"

RowId = Annotated[int, Path(ge=1, le=MAX_INTEGER)]


async def database(request: Request) -> Database:
    return request.app.state.db


Db = Annotated[Database, Depends(database)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def anyone() -> None:
    """Declares a route public. Any secret in its address is for the route to check."""


async def bearer_token(bearer: _Bearer) -> str:
    """Requires a token. The service that takes it says whose it is."""
    if bearer is None:
        raise NotSignedIn("Send your token in the header `Authorization: Bearer TOKEN`.")
    return bearer.credentials


def visitor(request: Request, db: Db) -> User | None:
    token = request.cookies.get(SESSION_COOKIE)
    if token is None:
        return None
    with db.read() as session:
        request.state.user = credentials.user_for(session, "session", token)
    return request.state.user


Token = Annotated[str, Depends(bearer_token)]
Visitor = Annotated[User | None, Depends(visitor)]


async def signed_in(user: Visitor) -> User:
    if user is None:
        raise NotSignedIn("Sign in to continue.")
    return user


SignedIn = Annotated[User, Depends(signed_in)]


async def staff(user: SignedIn) -> User:
    if user.role == "annotator":
        raise Forbidden("This is for researchers and admins.")
    return user


async def admin(user: SignedIn) -> User:
    if not user.is_admin:
        raise Forbidden("Only an admin may do this.")
    return user


def token_user(token: Token, db: Db) -> User:
    with db.read() as session:
        user = credentials.user_for(session, "api", token)
    if user is None:
        raise NotSignedIn("This token is unknown or has been revoked.")
    return user


async def api_staff(user: Annotated[User, Depends(token_user)]) -> User:
    return await staff(user)


async def api_admin(user: Annotated[User, Depends(token_user)]) -> User:
    return await admin(user)


Staff = Annotated[User, Depends(staff)]
Admin = Annotated[User, Depends(admin)]
ApiStaff = Annotated[User, Depends(api_staff)]
ApiAdmin = Annotated[User, Depends(api_admin)]


def readable_study(study_id: RowId, user: Staff, db: Db) -> Study:
    with db.read() as session:
        return studies.get_visible(session, user, study_id)


def managed_study(study_id: RowId, user: Admin, db: Db) -> Study:
    return readable_study(study_id, user, db)


def api_readable_study(study_id: RowId, user: ApiStaff, db: Db) -> Study:
    return readable_study(study_id, user, db)


def api_managed_study(study_id: RowId, user: ApiAdmin, db: Db) -> Study:
    return readable_study(study_id, user, db)


ReadableStudy = Annotated[Study, Depends(readable_study)]
ManagedStudy = Annotated[Study, Depends(managed_study)]
ApiReadableStudy = Annotated[Study, Depends(api_readable_study)]
ApiManagedStudy = Annotated[Study, Depends(api_managed_study)]
PUBLIC = [Depends(anyone)]


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""

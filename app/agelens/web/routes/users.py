"""The admin's pages on people: accounts, their studies, and the audit log."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import Field

from agelens.services import accounts, audit, passwords, studies
from agelens.terms import MAX_INTEGER
from agelens.web.access import Admin, Db, RowId
from agelens.web.pages import redirect, render
from agelens.web.queries import OptionalId

router = APIRouter()
Text = Annotated[str, Form()]
Id = Annotated[int, Field(ge=1, le=MAX_INTEGER)]
StudyIds = Annotated[list[Id] | None, Form()]
_LOG_PAGE = 100


@router.get("/users")
def users_page(request: Request, _admin: Admin, db: Db) -> Response:
    with db.read() as session:
        people = [
            (each, accounts.study_ids(session, each.id)) for each in accounts.everyone(session)
        ]
        every_study = studies.every(session)
    return render(
        request,
        "accounts/users.html",
        people=people,
        studies=every_study,
        shortest=passwords.SHORTEST,
    )


@router.post("/users")
def add_user(
    request: Request,
    admin: Admin,
    db: Db,
    name: Text,
    role: Text,
    password: Text,
    study: StudyIds = None,
) -> Response:
    hashed = passwords.hash_password(password)
    with db.write() as session:
        user = accounts.create(
            session, name=name, role=role, password_hash=hashed, actor=admin.name
        )
        if study:
            accounts.set_studies(session, user.id, study, actor=admin.name)
    return redirect(request, "/users", notice=f"Added {user.name}.")


@router.post("/users/{user_id}/studies")
def set_studies(
    request: Request, admin: Admin, db: Db, user_id: RowId, study: StudyIds = None
) -> Response:
    with db.write() as session:
        accounts.set_studies(session, user_id, study or (), actor=admin.name)
    return redirect(request, "/users", notice="Access saved.")


@router.post("/users/{user_id}/password")
def reset_password(
    request: Request, admin: Admin, db: Db, user_id: RowId, password: Text
) -> Response:
    hashed = passwords.hash_password(password)
    with db.write() as session:
        accounts.set_password(session, user_id, hashed, actor=admin.name)
    return redirect(request, "/users", notice="Password set.")


@router.post("/users/{user_id}/remove")
def remove_user(request: Request, admin: Admin, db: Db, user_id: RowId) -> Response:
    with db.write() as session:
        accounts.remove(session, user_id, actor=admin.name)
    return redirect(request, "/users", notice="Account removed.")


@router.get("/audit")
def audit_page(request: Request, _admin: Admin, db: Db, before: OptionalId = None) -> Response:
    with db.read() as session:
        entries = audit.entries(session, before=before, limit=_LOG_PAGE)
        names = {study.id: study.name for study in studies.every(session)}
    older = entries[-1].id if len(entries) == _LOG_PAGE else None
    return render(request, "accounts/audit.html", entries=entries, study_names=names, older=older)

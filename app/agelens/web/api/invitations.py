"""The links that raters join by."""

from fastapi import APIRouter, Request
from pydantic import Field

from agelens.db.tables import Invitation
from agelens.services import invitations
from agelens.web.access import ApiAdmin, ApiManagedStudy, Db, RowId
from agelens.web.api.schemas import FromRow, Moment, Page, Paged
from agelens.web.pages import public_url

router = APIRouter(prefix="/studies/{study_id}/invitations", tags=["Studies"])


class InvitationDetails(FromRow):
    link: str = Field(description="For people.")
    code: str = Field(description="For POST /join/{code}.")
    kind: str
    label: str
    admitted: int
    max_raters: int | None
    expires_at: Moment | None
    revoked: bool
    exit_codes: dict[str, str]


@router.get("")
def list_invitations(
    request: Request, study: ApiManagedStudy, db: Db, paging: Paged
) -> Page[InvitationDetails]:
    with db.read() as session:
        found = invitations.of_study(session, study.id)
    return paging.of([_details(request, each, admitted) for each, admitted in found])


@router.post("", status_code=201)
def invite(
    request: Request,
    study: ApiManagedStudy,
    user: ApiAdmin,
    db: Db,
    terms: invitations.Terms | None = None,
) -> InvitationDetails:
    with db.write() as session:
        chosen = terms.model_dump() if terms else {}
        invitation = invitations.create(session, study.id, chosen, actor=user.name)
    return _details(request, invitation, 0)


@router.delete("/{invitation_id}", status_code=204)
def revoke(study: ApiManagedStudy, user: ApiAdmin, db: Db, invitation_id: RowId) -> None:
    """Also stops those who joined by it. Their ratings stay."""
    with db.write() as session:
        invitations.revoke(session, study.id, invitation_id, actor=user.name)


def _details(request: Request, invitation: Invitation, admitted: int) -> InvitationDetails:
    stored = {column.key: getattr(invitation, column.key) for column in Invitation.__table__.c}
    link = invitations.link(invitation, public_url(request))
    return InvitationDetails(**stored, link=link, admitted=admitted)

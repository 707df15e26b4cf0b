"""Inviting raters."""

from fastapi import APIRouter, Request, Response

from agelens.services import invitations, overview
from agelens.web.access import Admin, Db, ManagedStudy, RowId
from agelens.web.forms import Fields, filled
from agelens.web.pages import public_url, redirect, render

router = APIRouter(prefix="/studies/{study_id}/invite")


@router.get("")
def invite_page(request: Request, study: ManagedStudy, db: Db) -> Response:
    base = public_url(request)
    with db.read() as session:
        view = overview.of(session, study)
        forecast = overview.forecast(session, study, view)
        listed = [
            (each, admitted, invitations.link(each, base), invitations.refusal(session, each))
            for each, admitted in invitations.of_study(session, study.id)
        ]
    return render(
        request,
        "studies/invite.html",
        study=study,
        view=view,
        forecast=forecast,
        invitations=listed,
        outcomes=invitations.OUTCOMES,
        only_local=base.split("/")[2].startswith(("127.", "localhost", "[::1]")),
    )


@router.post("")
def create(request: Request, study: ManagedStudy, admin: Admin, db: Db, fields: Fields) -> Response:
    terms = {
        **filled(fields, "kind", "label", "max_raters", "days", "id_parameter", "return_url"),
        "exit_codes": filled(fields, *invitations.OUTCOMES),
    }
    with db.write() as session:
        invitations.create(session, study.id, terms, actor=admin.name)
    return redirect(request, "/studies", study.id, "invite", notice="The link is ready to share.")


@router.post("/{invitation_id}/revoke")
def revoke(
    request: Request, study: ManagedStudy, admin: Admin, db: Db, invitation_id: RowId
) -> Response:
    with db.write() as session:
        invitations.revoke(session, study.id, invitation_id, actor=admin.name)
    return redirect(request, "/studies", study.id, "invite", notice="The link no longer works.")

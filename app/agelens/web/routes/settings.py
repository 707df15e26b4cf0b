"""A study's settings."""

from typing import Any

from fastapi import APIRouter, Request, Response

from agelens.db.settings import StudySettings
from agelens.services import audit, studies
from agelens.web import languages
from agelens.web.access import Admin, Db, ManagedStudy
from agelens.web.forms import Fields
from agelens.web.pages import redirect, render

router = APIRouter(prefix="/studies/{study_id}/settings")


@router.get("")
def settings_page(request: Request, study: ManagedStudy, db: Db) -> Response:
    with db.read() as session:
        changes = audit.entries(session, study_id=study.id, action="settings changed", limit=20)
    questions = [" | ".join((each.label, *each.choices)) for each in study.settings.questions]
    return render(
        request,
        "studies/settings.html",
        study=study,
        questions="\n".join(questions),
        languages=[(code, languages.own_name(code)) for code in languages.available()],
        changes=changes,
    )


@router.post("")
def change(request: Request, study: ManagedStudy, admin: Admin, db: Db, fields: Fields) -> Response:
    changes = {name: _value(name, text) for name, text in fields.items()}
    with db.write() as session:
        studies.change_settings(session, study.id, changes, actor=admin.name)
    return redirect(request, "/studies", study.id, "settings", notice="Settings saved.")


def _value(name: str, text: str) -> Any:
    if name == "questions":
        lines = [[part.strip() for part in line.split("|")] for line in text.splitlines()]
        return [{"label": q, "choices": list(filter(None, rest))} for q, *rest in lines if q]
    if text or name not in StudySettings.model_fields:
        return text
    return StudySettings.model_fields[name].default

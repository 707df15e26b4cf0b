"""The pages of a rater's path, shared by real raters and the staff's preview."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import Depends, Form, Request, Response

from agelens.db.settings import StudySettings
from agelens.services.rating import path
from agelens.services.rating.trials import Sitting
from agelens.terms import MAX_AGE, MIN_AGE
from agelens.web import languages
from agelens.web.api.rating import describe_hand
from agelens.web.pages import render


class StageForm:
    """The form of any stage. `stage` tells a second click on one page from the next page."""

    def __init__(
        self,
        stage: Annotated[str, Form()] = "",
        consent: Annotated[Literal["yes", "no"] | None, Form()] = None,
        version: Annotated[str | None, Form()] = None,
        own_age: Annotated[str, Form()] = "",
        answer: Annotated[list[str] | None, Form()] = None,
    ) -> None:
        self.stage = stage
        self._reply = path.Reply(consent and consent == "yes", version, own_age.strip())
        self._answers = answer or []

    def reply(self, settings: StudySettings) -> path.Reply:
        labels = (question.label for question in settings.questions)
        return self._reply._replace(answers=dict(zip(labels, self._answers, strict=False)))


Submitted = Annotated[StageForm, Depends()]


def page(
    request: Request,
    settings: StudySettings | None,
    name: str,
    *,
    status: int = 200,
    **context: Any,
) -> Response:
    """Nothing of the study but its wording reaches a template: even its name may give a hint."""
    chosen = settings.language if settings else "auto"
    language = languages.negotiate(chosen, request.headers.get("accept-language", ""))
    shared = {
        "language": language.replace("_", "-"),
        "gettext": languages.translator(language),
        "settings": settings,
        "preview": None,
        "error": None,
    }
    return render(request, f"rater/{name}.html", status=status, **(shared | context))


def stage_page(
    request: Request, settings: StudySettings, stage: str, action: str, **context: Any
) -> Response:
    version = path.consent_version(settings.consent)
    return page(request, settings, stage, stage=stage, action=action, version=version, **context)


def rating_page(
    request: Request,
    settings: StudySettings,
    sitting: Sitting,
    *,
    trial_url: str,
    image_url: Callable[[int], str],
    token: str,
    **context: Any,
) -> Response:
    hand = describe_hand(sitting.hand, image_url)
    start = {
        "hand": hand.model_dump() if hand else None,
        "status": sitting.hand.status,
        "lastPosition": sitting.last_position,
        "trialUrl": trial_url,
        "token": token,
        "practiceFaces": settings.practice_faces,
        "breakEvery": settings.break_every,
        "exposureMs": settings.exposure_ms,
        "ages": [MIN_AGE, MAX_AGE],
    }
    return page(request, settings, "rate", start=start, **context)

"""Creating, finding and changing studies."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.settings import Line, StudySettings
from agelens.db.tables import Membership, Study, User
from agelens.errors import Conflict, InvalidInput, NotFound
from agelens.services import audit, jobs, queue
from agelens.services.validation import validated
from agelens.terms import Design, FeatureKind

State = Literal["open", "paused", "closed"]
_PAPER_RATINGS_PER_FACE = 30
_PLANNING_SETTINGS = {"budget", "representatives", "interval_width", "min_ratings", "max_ratings"}


class NewStudy(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: Line
    design: Design = "learn"
    features: FeatureKind = "dinov2"
    settings: dict[str, Any] = Field(default_factory=dict)


def create(
    session: Session,
    *,
    name: str,
    design: str = "learn",
    features: str = "dinov2",
    settings: Mapping[str, Any] | None = None,
    actor: str = audit.COMMAND_LINE,
) -> Study:
    new = validated(NewStudy, {"name": _normal(name), "design": design, "features": features})
    if session.scalar(select(Study.id).where(Study.name == new.name)):
        raise Conflict(f"There is already a study named “{new.name}”.")
    defaults = {"ratings_per_face": _PAPER_RATINGS_PER_FACE} if design == "paper" else {}
    chosen = validated(StudySettings, {**defaults, **(settings or {})})
    study = Study(name=new.name, design=new.design, features=new.features, settings=chosen)
    session.add(study)
    session.flush()
    _check_prior(session, study)
    audit.record(session, actor=actor, action="study created", study_id=study.id)
    return study


def get(session: Session, study_id: int) -> Study:
    study = session.get(Study, study_id)
    if study is None:
        raise NotFound("There is no such study.")
    return study


def named(session: Session, name: str) -> Study:
    study = session.scalar(select(Study).where(Study.name == _normal(name)))
    if study is None:
        known = ", ".join(f"“{each}”" for each in session.scalars(select(Study.name).limit(20)))
        hint = f"There are: {known}." if known else "Make one with `agelens study create`."
        raise NotFound(f"There is no study named “{name}”. {hint}")
    return study


def every(session: Session) -> Sequence[Study]:
    return session.scalars(select(Study).order_by(Study.id)).all()


def visible_to(session: Session, user: User) -> Sequence[Study]:
    query = select(Study).order_by(Study.id.desc())
    if not user.is_admin:
        query = query.join(Membership).where(Membership.user_id == user.id)
    return session.scalars(query).all()


def get_visible(session: Session, user: User, study_id: int) -> Study:
    """Another team's study looks the same as none at all."""
    if not user.is_admin and session.get(Membership, (user.id, study_id)) is None:
        raise NotFound("There is no such study.")
    return get(session, study_id)


def change_settings(
    session: Session, study_id: int, changes: Mapping[str, Any], *, actor: str
) -> Study:
    study = queue.lock(session, study_id)
    before = study.settings.model_dump(mode="json")
    study.settings = validated(StudySettings, {**before, **changes})
    _check_prior(session, study)
    after = study.settings.model_dump(mode="json")
    changed = {key: [before[key], after[key]] for key in after if before[key] != after[key]}
    if changed:
        audit.record(session, actor=actor, action="settings changed", study_id=study_id, **changed)
        if study.design == "paper" and "ratings_per_face" in changed:
            queue.retarget(session, study_id, *changed["ratings_per_face"])
        data_changed(session, study_id, faces=())
        if changed.keys() & _PLANNING_SETTINGS:
            jobs.request(session, study_id, "plan", automatic=True)
    return study


def set_state(session: Session, study_id: int, state: State, *, actor: str) -> Study:
    study = queue.lock(session, study_id)
    if study.state != state:
        study.state = state
        audit.record(session, actor=actor, action=f"study {state}", study_id=study_id)
    return study


def data_changed(session: Session, study_id: int, *, faces: queue.Faces | None = None) -> None:
    """Call in the transaction that ends a change to a study's faces, ratings or metadata.

    It marks stored statistics as out of date and brings the queue in line with the data.
    Pass the `faces` whose counted ratings changed, even if none, to spare a recount of them all.
    """
    study = queue.lock(session, study_id)
    study.revision += 1
    queue.reconcile(session, study, faces)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _check_prior(session: Session, study: Study) -> None:
    if study.settings.prior_study_id is None:
        return
    prior = session.get(Study, study.settings.prior_study_id)
    if prior is None or prior is study or prior.features != study.features:
        raise InvalidInput("A study can only start from another study with the same features.")

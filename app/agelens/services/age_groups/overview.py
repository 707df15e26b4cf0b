"""The active model's age groups: how they were set, and where they and its ages disagree."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Row, case, func, select
from sqlalchemy.orm import Session

from agelens.db.tables import Face, ModelRun, Prediction, Study
from agelens.errors import NotEnoughData
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.report import GroupReport
from agelens.services import jobs, studies
from agelens.services.analysis.stored import active_run_id

SHOWN_DISAGREEMENTS = 12


@dataclass(frozen=True)
class TrainedGroups:
    run_id: int
    report: GroupReport

    @property
    def groups(self) -> AgeGroups:
        return AgeGroups(tuple(self.report.bounds))

    def follows(self, study: Study) -> bool:
        """Whether it was trained with the study's present groups and ages."""
        wanted = study.settings.age_group_bounds, study.settings.age_group_labels
        return (self.groups.bounds, self.report.source) == wanted


@dataclass(frozen=True)
class Disagreements:
    count: int
    total: int
    widest: Sequence[Row[int, str, float, str | None]]  # id, name, age, age_group


def trained(session: Session, study_id: int) -> TrainedGroups | None:
    run_id = active_run_id(session, study_id)
    stored = session.scalar(select(ModelRun.group_report).where(ModelRun.id == run_id))
    return TrainedGroups(run_id, GroupReport.from_json(stored)) if run_id and stored else None


def classifier(session: Session, study_id: int) -> TrainedGroups:
    """As `trained`, but only of a run that had enough faces for a classifier."""
    found = trained(session, study_id)
    if found is None:
        raise NotEnoughData("Age groups are fitted with the model, and there is no model yet.")
    if found.report.chosen is None:
        raise NotEnoughData(" ".join(found.report.notes))
    return found


def disagreements(session: Session, run: TrainedGroups) -> Disagreements:
    """Faces whose predicted age lies outside their predicted group, the furthest out first."""
    labels, bounds = run.groups.labels, run.groups.bounds
    # An open end is left NULL, and so never compares as crossed.
    start = case(dict(zip(labels[1:], bounds, strict=True)), value=Prediction.age_group)
    end = case(dict(zip(labels[:-1], bounds, strict=True)), value=Prediction.age_group)
    years_out = case(
        (Prediction.age < start, start - Prediction.age),
        (Prediction.age >= end, Prediction.age - end),
    )
    faces = (
        select(Face.id, Face.name, Prediction.age, Prediction.age_group)
        .join(Prediction, Prediction.face_id == Face.id)
        .where(Prediction.run_id == run.run_id, ~Face.excluded)
    )
    counts = faces.with_only_columns(func.count(years_out), func.count(Face.id))
    count, total = session.execute(counts).one()
    widest = faces.where(years_out.is_not(None)).order_by(years_out.desc(), Face.id)
    return Disagreements(count, total, session.execute(widest.limit(SHOWN_DISAGREEMENTS)).all())


def set_groups(session: Session, study_id: int, *, bounds: str, source: str, actor: str) -> bool:
    """Save the groups as typed. Returns whether a model is being retrained to follow them."""
    changes = {"age_group_bounds": AgeGroups.parse(bounds).bounds, "age_group_labels": source}
    study = studies.change_settings(session, study_id, changes, actor=actor)
    run = trained(session, study_id)
    if run is None or run.follows(study):
        return False
    preset = session.scalar(select(ModelRun.preset).where(ModelRun.id == run.run_id))
    jobs.request(session, study_id, "train", preset=preset)
    return True

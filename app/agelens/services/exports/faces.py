"""The faces table: ratings, the active model's estimates and metadata, side by side."""

import json
from typing import Any

from sqlalchemy import Text, case, cast, func, select
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow, AnySelect
from agelens.db.tables import RATED, Face, FaceStatistics, ModelRun, Photo, Prediction, Study, Trial
from agelens.estimate import probability_column
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.services.analysis import stored
from agelens.services.exports.columns import FaceRow
from agelens.services.exports.reading import Wanted, in_batches
from agelens.services.exports.table import Column, Table, added


def faces(session: Session, study: Study, wanted: Wanted) -> Table:
    run_id = stored.active_run_id(session, study.id)
    groups, extras = _group_labels(session, run_id), _metadata_names(session, study.id)
    age_gap = stored.get(session, study.id, "age_gap").value
    fixed = list(FaceRow.model_fields)

    def row(face: AnyRow) -> list[Any]:
        values = face._asdict()
        values["age_gap"], values["age_gap_adjusted"] = _gaps(face, age_gap)
        return [
            *(values[name] for name in fixed),
            *(face.group_probabilities or [None] * len(groups)),
            *(face.extra.get(name) for name in extras),
        ]

    more = [
        *(
            Column(probability_column(g), float, f"The probability of age group {g}.")
            for g in groups
        ),
        *(Column(name, str, "From the metadata.") for name in extras),
    ]
    found = in_batches(session, _query(study.id, run_id), Face.id, wanted)
    return Table.of_rows(
        "faces", added(FaceRow.columns(), more), (map(row, each) for each in found)
    )


def _query(study_id: int, run_id: int | None) -> AnySelect:
    # Only an excluded face needs all its ratings counted. The rest use a small index.
    main = select(func.count(Trial.id)).where(Trial.face_id == Face.id, RATED, Trial.kind == "main")
    excluded = (
        select(Trial.face_id, func.count().label("n"))
        .where(Trial.study_id == study_id, Trial.excluded.is_not(None), RATED, Trial.kind == "main")
        .group_by(Trial.face_id)
        .subquery()
    )
    left_out = case((Face.excluded, main.scalar_subquery()), else_=func.coalesce(excluded.c.n, 0))
    return (
        select(
            Face.name.label("image"),
            Face.id.label("face_id"),
            Face.face_found,
            Face.real_age,
            Face.person,
            Face.condition,
            Face.check_age,
            Face.excluded,
            Face.extra,
            Photo.sha256,
            func.coalesce(FaceStatistics.n_ratings, 0).label("n_ratings"),
            FaceStatistics.perceived_age,
            FaceStatistics.sd,
            FaceStatistics.ci_low,
            FaceStatistics.ci_high,
            FaceStatistics.adjusted_age,
            Prediction.age.label("predicted_age"),
            Prediction.low.label("predicted_low"),
            Prediction.high.label("predicted_high"),
            Prediction.out_of_fold.label("held_out_age"),
            Prediction.assisted_age,
            Prediction.unusual,
            Prediction.age_group,
            Prediction.group_probabilities,
            left_out.label("n_excluded"),
        )
        .join_from(Face, Photo)
        .outerjoin(FaceStatistics, FaceStatistics.face_id == Face.id)
        .outerjoin(excluded, excluded.c.face_id == Face.id)
        .outerjoin(Prediction, (Prediction.face_id == Face.id) & (Prediction.run_id == run_id))
        .where(Face.study_id == study_id)
    )


def _gaps(face: AnyRow, age_gap: dict[str, Any] | None) -> tuple[float | None, float | None]:
    if face.perceived_age is None or face.real_age is None:
        return None, None
    if age_gap is None:  # too few faces to say what is usual
        return face.perceived_age - face.real_age, None
    return stored.gaps(age_gap, face.perceived_age, face.real_age)


def _group_labels(session: Session, run_id: int | None) -> tuple[str, ...]:
    """The run's own groups: the study's may have changed since."""
    report = session.scalar(select(ModelRun.group_report).where(ModelRun.id == run_id))
    return AgeGroups(tuple(report["bounds"])).labels if report else ()


def _metadata_names(session: Session, study_id: int) -> list[str]:
    extras = select(cast(Face.extra, Text)).where(Face.study_id == study_id).distinct()
    documents = session.connection().scalars(extras.execution_options(yield_per=1000))
    return sorted({name for document in documents for name in json.loads(document)})

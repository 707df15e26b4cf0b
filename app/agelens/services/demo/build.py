"""Starting a demo study, and the job that fills it."""

from itertools import count
from pathlib import Path
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from agelens.db.database import Database
from agelens.db.tables import Study
from agelens.services import jobs, studies
from agelens.services.progress import Progress, silent

Kind = Literal["omi", "sketches"]

CREDITS = {
    "sketches": "Faces drawn by AgeLens and rated by simulated raters. No person took part.",
    "omi": (
        "One Million Impressions: Peterson, Uddenberg, Griffiths, Todorov and Suchow, “Deep models "
        "of superficial face judgments”, PNAS 2022. Synthetic faces rated by people, cropped and "
        "aligned here. Licence: CC BY-NC-SA 4.0 (non-commercial use, with credit, shared alike)."
    ),
}
_FEATURES = {"sketches": "lbp", "omi": "dinov2"}  # sketches have to work with no download


def open_study(session: Session, kind: Kind, *, features: str | None = None, actor: str) -> Study:
    """The demo's study. One that was made before is taken up again, so a retry adds nothing."""
    demos = select(Study).where(Study.credit == CREDITS[kind]).order_by(Study.id)
    if study := session.scalar(demos.where(Study.features == (features or _FEATURES[kind]))):
        return study
    taken = set(session.scalars(select(Study.name)))
    names = (kind if number == 1 else f"{kind}-{number}" for number in count(1))
    name = next(name for name in names if name not in taken)
    study = studies.create(session, name=name, features=features or _FEATURES[kind], actor=actor)
    study.credit, study.simulated = CREDITS[kind], kind == "sketches"
    return study


def request_demo(session: Session, kind: Kind, *, actor: str) -> Study:
    study = open_study(session, kind, actor=actor)
    jobs.request(session, study.id, "demo", demo=kind)
    return study


def build_demo(
    db: Database,
    study_id: int,
    *,
    demo: Kind,
    folder: Path | None = None,
    progress: Progress = silent,
) -> str:
    """Bring in the faces and ratings, and ask for a model. `folder` is a copy of omi's data."""
    from agelens.services.demo import omi, sketches

    if demo == "omi":
        summary = omi.fill(db, study_id, folder, progress)
    else:
        summary = sketches.fill(db, study_id, progress)
    with db.write() as session:
        for kind in ("train", "map"):
            jobs.request(session, study_id, kind)
    return summary

"""Writing the report."""

from importlib import metadata
from typing import Any

from sqlalchemy.orm import Session

from agelens.assets import STATIC
from agelens.clock import now
from agelens.db.database import Database
from agelens.errors import NotEnoughData
from agelens.services import audit, gallery, images, provenance, studies
from agelens.services.analysis.update import refresh
from agelens.services.models import history
from agelens.services.progress import Progress, portion, silent
from agelens.web import findings
from agelens.web.charts import theme
from agelens.web.pages import environment
from agelens.web.report import figures

_RESULTS = ("curve", "agreement", "reliability", "retest", "age_gap", "paired")


def write(
    db: Database,
    study_id: int,
    *,
    actor: str,
    faces: bool = False,
    identified: bool = False,
    progress: Progress = silent,
    **logged: object,
) -> str:
    """The HTML. `faces` adds pictures and names of faces; `identified`, participant ids."""
    refresh(db, study_id, progress=portion(progress, 0, 0.7))
    progress(0.7, "Drawing the figures")
    with db.read() as session:
        study = studies.get(session, study_id)
        context = findings.context(session, study, *_RESULTS)
        if not context["summary"].value["n_ratings"]:
            raise NotEnoughData("A report needs ratings, and this study has none that count.")
        chosen = figures.choose(session, study, faces=faces)
        ranked = context["agreement"].value if faces else None
        context |= {
            "origin": provenance.load(session, study_id),
            "model": history.active(session, study_id),
            "extremes": _pictured(session, study_id, ranked) if ranked else {},
        }
    html = (
        environment()
        .get_template("report/document.html")
        .render(
            context,
            figures=figures.print_all(chosen),
            faces=faces,
            identified=identified,
            written_at=now(),
            version=metadata.version("agelens"),
            style=theme.light_css() + (STATIC / "report.css").read_text("utf-8"),
        )
    )
    with db.write() as session:
        detail = {"what": "report", "format": "html", "faces": faces, "identified": identified}
        audit.record(session, actor=actor, action="exported", study_id=study_id, **detail, **logged)
    return html


def _pictured(session: Session, study_id: int, ranked: dict[str, Any]) -> dict[str, list[Any]]:
    """The most and the least agreed-on faces, each as its row and its picture."""
    return {
        end: [
            (face, figures.data_address(images.picture(session, study_id, face.id), "image/jpeg"))
            for face in gallery.by_ids(session, study_id, ranked[end])
        ]
        for end in ("most", "least")
    }

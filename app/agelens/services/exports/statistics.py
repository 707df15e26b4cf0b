"""The stored statistics that a researcher may take away."""

from sqlalchemy.orm import Session

from agelens.services.analysis import stored

_NAMES = (
    "summary",
    "curve",
    "curve_real",
    "agreement",
    "reliability",
    "retest",
    "age_gap",
    "paired",
    "own_age",
    "previous_face",
)


def every(session: Session, study_id: int) -> dict[str, stored.Stored]:
    splits = stored.get(session, study_id, "splits").value or {"splits": []}
    names = [*_NAMES, *(split["name"] for split in splits["splits"])]
    return {name: stored.get(session, study_id, name) for name in names}

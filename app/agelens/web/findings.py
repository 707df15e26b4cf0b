"""What every page of statistics, and the report, is given: the findings and their standing."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.services.analysis import stored
from agelens.web.charts.common import interval, signed
from agelens.wording import plural

_RATERS_LEFT_OUT = {"auto": "excluded by the screening", "admin": "excluded by an admin"}
_RATINGS_LEFT_OUT = {
    "rater": "from excluded raters",
    "admin": "excluded singly by an admin",
    "import": "marked as excluded in an imported table",
    "late": "given after the face had all its ratings",
}


def context(session: Session, study: Study, *names: str) -> dict[str, Any]:
    """The summary and the other stored results `names`, with the means to write them out."""
    summary = stored.get(session, study.id, "summary")
    return {
        "study": study,
        "summary": summary,
        "exclusions": exclusions(summary.value) if summary.value else "",
        "stamp": summary.computed_at.isoformat() if summary.computed_at else "",
        **{name: stored.get(session, study.id, name) for name in names},
        "signed": signed,
        "interval": interval,
        "p_value": p_value,
    }


def exclusions(summary: Mapping[str, Any]) -> str:
    """A sentence on the raters and ratings that were left out, or nothing if none was."""
    parts = [
        _counted(summary["raters_excluded"], "rater", _RATERS_LEFT_OUT),
        _counted(summary["ratings_excluded"], "rating", _RATINGS_LEFT_OUT),
    ]
    return f"The statistics leave out {' and '.join(filter(None, parts))}." if any(parts) else ""


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _counted(counts: Mapping[str, int], noun: str, reasons: Mapping[str, str]) -> str:
    found = [(counts[key], reason) for key, reason in reasons.items() if counts[key]]
    if not found:
        return ""
    why = found[0][1] if len(found) == 1 else ", ".join(f"{n:,} {reason}" for n, reason in found)
    return f"{plural(sum(n for n, _ in found), noun)} ({why})"

"""How far collection has got and how fast it is going, read live from small tables."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agelens.clock import now
from agelens.db.tables import Rater, Study, Trial
from agelens.services.tally import tally

PACE_WINDOW = timedelta(minutes=10)
ACTIVE_WINDOW = timedelta(minutes=2)


@dataclass(frozen=True)
class Activity:
    done: int
    wanted: int
    reserved: int
    per_minute: float
    active_raters: int
    raters: int
    finished_raters: int

    @property
    def seconds_left(self) -> float | None:
        """At the present pace, if there is one and anything is left."""
        if not self.per_minute or self.done >= self.wanted:
            return None
        return 60 * (self.wanted - self.done) / self.per_minute


def activity(session: Session, study: Study) -> Activity:
    here = (Rater.study_id == study.id) & (Rater.source != "import")
    raters, finished, active = session.execute(
        select(
            func.count(),
            func.count().filter(Rater.stage == "done"),
            func.count().filter(Rater.stage != "done", Rater.last_seen_at > now() - ACTIVE_WINDOW),
        ).where(here)
    ).one()
    return Activity(*tally(session, study), _pace(session, study.id), active, raters, finished)


def _pace(session: Session, study_id: int) -> float:
    since = now() - PACE_WINDOW
    # By way of the raters seen lately, which spares a scan of every rating.
    lately = select(Rater.id).where(Rater.study_id == study_id, Rater.last_seen_at > since)
    count, first = session.execute(
        select(func.count(), func.min(Trial.rated_at)).where(
            Trial.rater_id.in_(lately),
            Trial.rated_at > since,
            Trial.state == "rated",
            Trial.kind == "main",
        )
    ).one()
    return count / max((now() - first) / timedelta(minutes=1), 1) if first else 0.0

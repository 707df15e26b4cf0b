"""The analysis job: screen the raters, then store every statistic of a study."""

from contextlib import suppress
from typing import TYPE_CHECKING

from agelens.db.database import Database
from agelens.services import jobs, quality, queue, studies
from agelens.services.analysis import stored
from agelens.services.analysis.saving import Overtaken, Writer
from agelens.services.analysis.snapshot import Snapshot, load
from agelens.services.progress import Progress, portion, silent

if TYPE_CHECKING:
    from agelens.services.analysis.flags import Verdicts


def refresh(db: Database, study_id: int, *, progress: Progress = silent) -> None:
    """Return once the stored statistics and exclusions cover every rating saved before the call."""
    with db.read() as session:
        if stored.is_current(session, study_id):
            return
        wanted = studies.get(session, study_id).revision
    while True:
        with suppress(Overtaken):
            _analyse(db, study_id, progress)
        # One that overtook this analysis may be writing still, or may have died at it.
        with db.read() as session:
            if stored.revision(session, study_id) >= wanted:
                return


def analyse(db: Database, study_id: int, *, progress: Progress = silent) -> str:
    try:
        return _analyse(db, study_id, progress)
    except Overtaken:
        return "A newer analysis took over."


def _analyse(db: Database, study_id: int, progress: Progress) -> str:
    # SciPy loads with these, and most callers of `refresh` find nothing to do.
    from agelens.services.analysis.compute import compute

    snapshot, verdicts, run_id = _screen(db, study_id, portion(progress, 0, 0.25))
    while _apply_screening(db, snapshot, verdicts):
        snapshot, verdicts, run_id = _screen(db, study_id, portion(progress, 0.25, 0.5))
    analysis = compute(snapshot, verdicts, run_id, portion(progress, 0.5, 0.9))

    progress(0.9, "Saving the statistics")
    writer = Writer(db, snapshot)
    writer.claim()
    writer.faces(analysis.faces)
    writer.raters(analysis.raters)
    writer.results(analysis.results)
    if snapshot.study.design == "survey" and snapshot.study.settings.interval_width is not None:
        with db.write() as session:  # the new curve moves every face's interval
            queue.lock(session, study_id)
            jobs.request(session, study_id, "plan", automatic=True)
    return f"Analysed {len(snapshot.counted):,} ratings of {len(analysis.faces):,} faces."


def _screen(
    db: Database, study_id: int, progress: Progress
) -> tuple[Snapshot, "Verdicts", int | None]:
    from agelens.services.analysis import flags

    progress(0, "Reading the ratings")
    with db.read() as session:
        snapshot = load(session, study_id)
        run_id = stored.active_run_id(session, study_id)
        predicted = flags.load_predictions(session, snapshot, run_id)
    progress(0.4, "Screening the raters")
    return snapshot, flags.judge(snapshot, predicted), run_id


def _apply_screening(db: Database, snapshot: Snapshot, verdicts: "Verdicts") -> bool:
    """Exclude the careless, or let them back if the study has opted out. Was there any to do?"""
    study, changed = snapshot.study, False
    careless = verdicts.screening.careless
    for rater, is_careless, flags in zip(snapshot.raters, careless, verdicts.flags, strict=True):
        if not study.settings.auto_exclude and rater.excluded == "auto":
            with db.write() as session:
                quality.lift_automatic_exclusion(session, study.id, rater.id)
            changed = True
        elif study.settings.auto_exclude and is_careless and not (rater.excluded or rater.trusted):
            with db.write() as session:
                quality.exclude_automatically(session, study.id, rater.id, flags)
            changed = True
    return changed

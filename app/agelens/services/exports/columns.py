"""The columns of each table. Files, the data dictionary and the API's schema all come from here."""

from datetime import datetime
from types import NoneType
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict

from agelens.services.exports.table import Column

PARTICIPANT_ID = Column("participant_id", str, "Their id in the panel or the imported table.")


class Row(BaseModel):
    """A table's fixed columns. Those that depend on the study follow them."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    @classmethod
    def columns(cls) -> list[Column]:
        return [
            Column(name, _without_none(field.annotation), field.description or "")
            for name, field in cls.model_fields.items()
        ]


class FaceRow(Row):
    """One face. Then come `p_GROUP` for each age group, and the study's own metadata."""

    image: str
    """The file's path below the imported folder or zip; #1, #2... number a group photo's faces."""
    face_found: bool
    """False where no face was detected, so that the whole photo was kept."""
    n_ratings: int
    """The ratings that count: not repeats, practice, checks or excluded ones."""
    perceived_age: float | None
    """The plain mean of those ratings, in years."""
    sd: float | None
    """Their sample standard deviation, in years. Needs two ratings."""
    ci_low: float | None
    """The lower end of the 95% interval of perceived_age, its SD shrunk towards the SD curve."""
    ci_high: float | None
    """The upper end of that interval."""
    adjusted_age: float | None
    """The mean with each rater's bias taken out and noisy raters weighted down."""
    predicted_age: float | None
    """The active model's estimate of the perceived age. It has seen this face's ratings."""
    predicted_low: float | None
    """The lower end of the model's 90% interval."""
    predicted_high: float | None
    """The upper end of that interval."""
    held_out_age: float | None
    """The estimate of a model trained without this person's ratings. Judge accuracy by this."""
    assisted_age: float | None
    """The face's ratings and the held-out estimate together, each weighted by its precision."""
    unusual: bool | None
    """The face is unlike those that the model learnt from, so trust its estimate less."""
    age_group: str | None
    """The age group that the active model gives."""
    real_age: float | None
    """The calendar age, from the metadata."""
    age_gap: float | None
    """perceived_age minus real_age: positive where the face looks older than it is."""
    age_gap_adjusted: float | None
    """age_gap less the gap that this study finds on average at that real age."""
    person: str | None
    """Who is shown, from the metadata."""
    condition: str | None
    """Such as before or after, from the metadata."""
    check_age: float | None
    """On a check face, the answer that raters are expected to give."""
    n_excluded: int
    """Ratings that are left out of n_ratings. The ratings table says why."""
    excluded: bool
    """An admin left this face out of rating, statistics and training."""
    sha256: str
    """The SHA-256 of the photo's file as it was imported."""
    face_id: int
    """The face's number in links and in the API."""


class RatingRow(Row):
    """One answer. Statistics rest on those where `repeat` and `excluded` are both false."""

    image: str
    """The face, as in the faces table."""
    rater: str | None
    """The rater's pseudonym. Empty for ratings that were imported without a rater."""
    age: float
    """The age given, in years."""
    rated_at: datetime | None
    """When it was saved, in UTC."""
    response_ms: int | None
    """Milliseconds from the face appearing to the answer."""
    position: int | None
    """Its place among this rater's answers, from 1."""
    previous_image: str | None
    """The face that the rater saw just before."""
    repeat: bool
    """A second showing to the same rater, used only for test-retest reliability."""
    excluded: bool
    """It is left out of the statistics."""
    excluded_because: str | None
    """practice, check, rater or face (is excluded), admin, late (the face was full) or import."""
    rating_id: int
    """The rating's number."""


class RaterRow(Row):
    """One rater. Then comes `answer_QUESTION` for each question that raters were asked."""

    rater: str
    """The pseudonym, as in the ratings table."""
    n_ratings: int
    """Their ratings, without repeats, practice and checks, even if the rater is excluded."""
    bias: float | None
    """Years by which they guess older than other raters; negative for younger."""
    noise: float | None
    """Their scatter, where 1 is a typical rater's."""
    flags: str | None
    """What the screening noticed, parted by spaces: constant, random, too_fast, failed_checks."""
    excluded: bool
    """Their ratings are left out of the statistics."""
    excluded_by: str | None
    """auto (the screening) or admin."""
    source: str
    """link, account, import or simulated."""
    outcome: str | None
    """completed, no_consent, screened_out or no_work. Empty while unfinished, or if imported."""
    consent_id: int | None
    """The number of the consent text that they agreed to. Their page in the monitor shows it."""
    own_age: float | None
    """Their own age, if they were asked."""
    joined_at: datetime
    """When they joined or were imported, in UTC."""
    finished_at: datetime | None
    """When they finished, in UTC."""
    rater_id: int
    """The rater's number in links and in the API."""


class CurveRow(Row):
    """How much raters disagree at one perceived age."""

    age: int
    """The perceived age, in years."""
    sd: float
    """The SD of one face's ratings at that age. Where ratings are few it nears the paper's."""
    low: float
    """The lower end of the curve's 95% band."""
    high: float
    """The upper end of that band."""
    n_ratings: int
    """The ratings of faces of that age, to the nearest year, that the curve rests on."""


class DictionaryRow(Row):
    """One column of another table, or a note on the whole study."""

    table: str
    """The table, or `note`."""
    column: str | None
    """The column's name."""
    type: str | None
    """text, integer, number, boolean or time."""
    meaning: str
    """What it holds."""


def _without_none(annotation: Any) -> type:
    return next((each for each in get_args(annotation) if each is not NoneType), annotation)

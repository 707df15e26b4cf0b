"""What can be chosen about a study. Stored as one JSON document on its row."""

from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agelens.terms import MAX_AGE, MAX_INTEGER, MIN_AGE

Prose = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]
Line = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True
    )


class Question(_Frozen):
    """Something a rater is asked before the first face: one of `choices`, or free text."""

    label: Line
    choices: tuple[Line, ...] = Field((), max_length=30)


class StudySettings(_Frozen):
    # Who gets rated
    budget: int = Field(1000, ge=1, le=10_000_000)
    ratings_per_face: int = Field(10, ge=1, le=1000)
    representatives: int = Field(200, ge=1, le=10_000)
    interval_width: float | None = Field(None, ge=1, le=50)
    min_ratings: int = Field(5, ge=2, le=1000)
    max_ratings: int = Field(100, ge=2, le=1000)

    # The rater's path
    language: str = Field("auto", pattern=r"^[A-Za-z_]{2,12}$")
    consent: Prose = ""
    instructions: Prose = ""
    ask_age: bool = False
    min_rater_age: int | None = Field(None, ge=1, le=MAX_AGE)
    questions: tuple[Question, ...] = Field((), max_length=20)
    practice_faces: int = Field(0, ge=0, le=20)
    faces_per_rater: int | None = Field(None, ge=1, le=100_000)
    break_every: int | None = Field(None, ge=1, le=10_000)
    exposure_ms: int | None = Field(None, ge=50, le=60_000)
    display: Literal["face", "photo"] = "face"
    hold_minutes: int = Field(10, ge=1, le=1440)
    pay_per_hour: float = Field(9, ge=0, le=100_000)

    # Pairs and quality
    same_person: Literal["one", "all"] = "one"
    person_gap: int = Field(10, ge=0, le=1000)
    repeat_every: int | None = Field(None, ge=5, le=10_000)
    check_every: int = Field(20, ge=2, le=10_000)
    check_tolerance: float = Field(15, gt=0, le=MAX_AGE)
    auto_exclude: bool = True

    # The model
    auto_retrain: bool = True
    focus_age: float | None = Field(None, ge=MIN_AGE, le=MAX_AGE)
    combine_models: bool = True
    prior_study_id: int | None = Field(None, ge=1, le=MAX_INTEGER)
    # The first age of each group after the youngest: 0-2, 3-7, 8-12, 13-19, 20-36, 37-65, 66+.
    age_group_bounds: tuple[int, ...] = Field((3, 8, 13, 20, 37, 66), min_length=1, max_length=19)
    age_group_labels: Literal["perceived", "real"] = "perceived"

    def share_is_done(self, answered: int) -> bool:
        """Whether a rater who has answered this many trials has had all their faces."""
        quota = self.faces_per_rater
        return quota is not None and answered >= self.practice_faces + quota

    @field_validator("age_group_bounds")
    @classmethod
    def _rising(cls, bounds: tuple[int, ...]) -> tuple[int, ...]:
        if list(bounds) != sorted(set(bounds)) or bounds[0] <= MIN_AGE or bounds[-1] > MAX_AGE:
            raise ValueError(f"give rising ages from {MIN_AGE + 1} to {MAX_AGE}")
        return bounds

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_ratings > self.max_ratings:
            raise ValueError("the fewest ratings of a face cannot be more than the most")
        if len({question.label for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same wording")
        return self


@lru_cache(64)
def parse_settings(stored: str) -> StudySettings:
    return StudySettings.model_validate_json(stored)

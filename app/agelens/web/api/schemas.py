"""Shapes that several parts of the API share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Generic, Literal, TypeVar

from fastapi import Depends, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agelens.terms import MAX_INTEGER

MAX_PAGE = 10_000

Moment = Annotated[datetime, AfterValidator(lambda moment: moment.replace(tzinfo=UTC))]
Item = TypeVar("Item")


class Problem(BaseModel):
    detail: str = Field(description="What went wrong, in words for a person.")


class FromRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: int | None = Field(description="Pass it as `after` for the next page. Null at the end.")


class JobStatus(FromRow):
    """Work for the worker. Ask for it again until it is neither waiting nor running."""

    study_id: int
    kind: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    message: str = Field(description="The present step, the result or the error.")
    created_at: Moment
    finished_at: Moment | None


Listed = TypeVar("Listed", bound=FromRow)


class Paging:
    def __init__(self, after: int, limit: int) -> None:
        self.after, self.limit = after, limit

    def of(self, items: Sequence[Listed]) -> Page[Listed]:
        """For short lists, which are read whole."""
        rest = sorted((each for each in items if each.id > self.after), key=lambda each: each.id)
        more = len(rest) > self.limit
        return Page(items=rest[: self.limit], next=rest[self.limit - 1].id if more else None)


async def _paging(
    after: Annotated[int, Query(ge=0, le=MAX_INTEGER, description="The last page's `next`.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 1000,
) -> Paging:
    return Paging(after, limit)


Paged = Annotated[Paging, Depends(_paging)]

"""Query parameters that several pages take, bounded to what both databases accept."""

from typing import Annotated

from fastapi import Query

from agelens.terms import MAX_INTEGER

OptionalId = Annotated[int | None, Query(ge=1, le=MAX_INTEGER)]
Search = Annotated[str, Query(max_length=500, pattern=r"^[^\x00]*$")]

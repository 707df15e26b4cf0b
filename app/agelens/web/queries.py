"""Query parameters that several pages take, bounded to what both databases accept."""

from typing import Annotated

from fastapi import Query

from agelens.services.intake.limits import MAX_NAME_LENGTH
from agelens.terms import MAX_INTEGER

OptionalId = Annotated[int | None, Query(ge=1, le=MAX_INTEGER)]
_NO_NUL = r"^[^\x00]*$"
RaterSearch = Annotated[str, Query(max_length=200, pattern=_NO_NUL)]
# A face's page links to a search for its whole name.
FaceSearch = Annotated[str, Query(max_length=MAX_NAME_LENGTH, pattern=_NO_NUL)]

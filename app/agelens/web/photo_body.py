"""A photo sent as the whole body of a request. Unlike a form's file, it never touches the disk."""

from typing import Annotated

from fastapi import Depends, Query, Request

from agelens.errors import InvalidInput
from agelens.terms import FaceMode

MAX_BYTES = 64 * 2**20


async def _photo(request: Request) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InvalidInput("Send the photo itself as the body, not in a form.")
    return await request.body()


# Declare it after the route's access rule, so that a stranger's body is never read.
PhotoBody = Annotated[bytes, Depends(_photo)]
PhotoName = Annotated[str, Query(max_length=500, description="Given back as `image`.")]
Framing = Annotated[
    FaceMode | None,
    Query(description="By default, as the study's own photos were imported."),
]

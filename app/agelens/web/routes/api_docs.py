"""The API's reference, drawn by our own copy of Swagger UI."""

from fastapi import APIRouter, Request, Response

from agelens.web.access import PUBLIC
from agelens.web.pages import render

router = APIRouter(dependencies=PUBLIC)


@router.get("/docs")
def api_reference(request: Request) -> Response:
    return render(request, "exports/api_reference.html")

"""The application factory."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module, metadata
from types import ModuleType
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware

from agelens.assets import STATIC
from agelens.db.database import Database
from agelens.db.group_commit import GroupCommit
from agelens.web import api, failures, routes
from agelens.web.access import API_PREFIX
from agelens.web.api.schemas import Problem
from agelens.web.cors import ApiCors
from agelens.web.guard import Guard

MAX_BODY_BYTES = 1024 * 1024  # routes that take files state their own limit
_REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "Refused"}}


class VersionedFiles(StaticFiles):
    """Links to these change with the file, so a browser may keep them."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "public, max-age=2592000"
        return response


def create_app(db: Database) -> FastAPI:
    app = FastAPI(
        title="AgeLens",
        description="Make a token on your Account page, then give it under Authorize.",
        version=metadata.version("agelens"),
        openapi_url=f"{API_PREFIX}/openapi.json",
        docs_url=None,  # FastAPI's own pages load their scripts from a third party
        redoc_url=None,
        redirect_slashes=False,  # its redirects would name the host behind the proxy
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.db = db
    app.state.writes = GroupCommit(db)
    failures.install(app)
    for router in _routers(api):
        app.include_router(router, prefix=API_PREFIX, responses=_REFUSALS)
    for router in _routers(routes):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", VersionedFiles(directory=STATIC))
    app.add_middleware(GZipMiddleware, minimum_size=1400, compresslevel=1)
    app.add_middleware(ApiCors)
    app.add_middleware(Guard, config=db.config)
    return app


def _routers(package: ModuleType) -> Iterator[APIRouter]:
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if router := getattr(import_module(found.name), "router", None):
            yield router

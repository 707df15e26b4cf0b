"""Front ends on other sites, such as jsPsych, may call the API, which takes no cookies."""

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from agelens.web.failures import wants_json

STATUS_HEADER = "AgeLens-Status"


class ApiCors:
    def __init__(self, app: ASGIApp) -> None:
        self.pages = app
        self.api = CORSMiddleware(
            app,
            allow_origins=["*"],
            allow_methods=["*"],
            allow_headers=["Authorization"],
            expose_headers=[STATUS_HEADER],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["type"] == "http" and wants_json(Request(scope))
        await (self.api if is_api else self.pages)(scope, receive, send)

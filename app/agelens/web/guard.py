"""What holds for every request: the sub-path, the check against forgery, and security headers."""

from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agelens.config import Config
from agelens.errors import Forbidden
from agelens.web.failures import respond_to_user_error, wants_json

_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Guard:
    def __init__(self, app: ASGIApp, config: Config) -> None:
        self.app = app
        self.config = config
        self.root = config.root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        scope["root_path"] = self.root
        if not f"{scope['path']}/".startswith(f"{self.root}/"):  # the proxy took the sub-path off
            scope["path"] = self.root + scope["path"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = message.get("headers", [])
                named = {name for name, _ in own}
                message["headers"] = [*own, *(h for h in _HEADERS.items() if h[0] not in named)]
            await send(message)

        request = Request(scope)
        refusal = self._forgery(request)
        app = self.app if refusal is None else respond_to_user_error(request, refusal)
        return await app(scope, receive, send_with_headers)

    def _forgery(self, request: Request) -> Forbidden | None:
        """Browsers name the sending site in every write, and no page can change or drop that."""
        if request.method in ("GET", "HEAD", "OPTIONS") or wants_json(request):
            return None
        ours = _origin(self.config.public_url or str(request.base_url))
        theirs = request.headers.get("origin", "an unnamed site")
        if theirs.lower() == ours:
            return None
        return Forbidden(
            f"This request came from {theirs}, but AgeLens takes its own address to be {ours}. "
            "If it runs behind a proxy or tunnel, set AGELENS_PUBLIC_URL to the address that "
            "people see in their browser."
        )


def _origin(url: str) -> str:
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(_DEFAULT_PORTS[parts.scheme])}"

"""Rendering templates, and the addresses and cookies that depend on the public URL."""

from datetime import timedelta
from functools import cache, partial
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from agelens.assets import STATIC, TEMPLATES
from agelens.db.tables import pseudonym
from agelens.web import formats

_NOTICE_COOKIE = "agelens_notice"


def _post_attributes(address: str) -> Markup:
    return Markup('method="post" action="{0}" hx-post="{0}" hx-swap="none"').format(address)


@cache
def environment(root: str = "") -> Environment:
    """The templates, with links that lead below the sub-path `root`."""
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    templates.globals.update(
        url=partial(_address, root), static=partial(_static_address, root), post=_post_attributes
    )
    templates.filters.update(formats.FILTERS, pseudonym=pseudonym)
    return templates


def render(request: Request, template: str, *, status: int = 200, **context: Any) -> Response:
    is_page = "hx-request" not in request.headers
    notice = unquote(request.cookies.get(_NOTICE_COOKIE, "")) if is_page else ""
    shared = {
        "request": request,
        "path": path_of(request),
        "user": getattr(request.state, "user", None),
        "notice": notice,
    }
    html = environment(root_of(request)).get_template(template).render(shared | context)
    response = HTMLResponse(html, status)
    if notice:
        set_cookie(request, response, _NOTICE_COOKIE, "", timedelta(0))
    return response


def root_of(request: Request) -> str:
    """The sub-path that the application is served under, or an empty string."""
    return request.scope["root_path"]


def path_of(request: Request) -> str:
    return request.scope["path"].removeprefix(root_of(request))


def url(request: Request, *parts: object, **query: object) -> str:
    """`url(request, "/studies", 3, "faces", page=2)`, below the sub-path if there is one."""
    return _address(root_of(request), *parts, **query)


def public_url(request: Request) -> str:
    """The application's address as others should type it, with no final slash."""
    return request.app.state.db.config.public_url or str(request.base_url).rstrip("/")


def redirect(request: Request, *parts: object, notice: str = "", **query: object) -> Response:
    """Go to a page after a form, and show `notice` there once."""
    address = url(request, *parts, **query)
    if "hx-request" in request.headers:
        response = Response(status_code=204, headers={"HX-Redirect": address})
    else:
        response = RedirectResponse(address, 303)
    if notice:
        set_cookie(request, response, _NOTICE_COOKIE, quote(notice[:400]), timedelta(minutes=1))
    return response


def set_cookie(
    request: Request, response: Response, name: str, value: str, life: timedelta
) -> None:
    response.set_cookie(
        name,
        value,
        max_age=int(life.total_seconds()),
        path=root_of(request) or "/",
        secure=public_url(request).startswith("https:"),
        httponly=True,
        samesite="lax",  # "strict" would drop it on arrival from a panel's site
    )


def attachment(file_name: str) -> dict[str, str]:
    """The header for a download whose name may hold any text that a user typed."""
    safe = "".join(c if c.isalnum() or c in "-_. " else "_" for c in file_name).lstrip(". ")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(safe)}"}


def _address(root: str, *parts: object, **query: object) -> str:
    path = quote("/".join(str(part).strip("/") for part in parts).lstrip("/"))
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{root}/{path}" + (f"?{urlencode(given, doseq=True)}" if given else "")


def _static_address(root: str, name: str) -> str:
    return _address(root, "static", name, v=f"{int((STATIC / name).stat().st_mtime):x}")

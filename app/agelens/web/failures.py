"""Each failure as its caller can use it: JSON for the API, an alert for htmx, else a page."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from agelens import errors
from agelens.services.validation import describe
from agelens.web.access import API_PREFIX
from agelens.web.pages import path_of, redirect, render

_STATUS = {
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.NotSignedIn: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Throttled: 429,
    errors.Unavailable: 503,
}
_PLAIN_WORDS = {
    404: "There is nothing at this address.",
    413: "This request is larger than the limit for its address.",
}


def install(app: FastAPI) -> None:
    app.exception_handler(errors.UserError)(respond_to_user_error)
    app.exception_handler(RequestValidationError)(_respond_to_invalid_request)
    app.exception_handler(HTTPException)(_respond_to_http_error)
    app.exception_handler(Exception)(_respond_to_fault)


def wants_json(request: Request) -> bool:
    return path_of(request).startswith(f"{API_PREFIX}/")


def status_of(error: errors.UserError) -> int:
    return next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 400)


def respond_to_user_error(request: Request, error: errors.UserError) -> Response:
    status = status_of(error)
    if status == 401 and not wants_json(request):
        is_page = request.method == "GET" and "hx-request" not in request.headers
        return redirect(request, "/sign-in", next=path_of(request) if is_page else None)
    response = _respond(request, status, str(error))
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _respond_to_invalid_request(request: Request, error: RequestValidationError) -> Response:
    return _respond(request, 422, describe(error.errors()))


def _respond_to_http_error(request: Request, error: HTTPException) -> Response:
    message = _PLAIN_WORDS.get(error.status_code, error.detail)
    response = _respond(request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response


def _respond_to_fault(request: Request, _error: Exception) -> Response:
    return _respond(request, 500, "Something went wrong on the server. Its log has the details.")


def _respond(request: Request, status: int, message: str) -> Response:
    message = message.encode(errors="replace").decode()  # it may quote a lone surrogate
    if wants_json(request):
        return JSONResponse({"detail": message}, status)
    if "hx-request" in request.headers:  # the form stays as it was typed
        response = render(request, "alert.html", status=status, message=message)
        response.headers.update(
            {"HX-Retarget": "#alerts", "HX-Reswap": "innerHTML", "HX-Reselect": ".notice"}
        )
        return response
    title = HTTPStatus(status).phrase.capitalize() if status != 422 else "That did not work"
    return render(request, "error.html", status=status, title=title, message=message)

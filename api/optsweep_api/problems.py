"""Every error becomes an `ErrorBody`, which never echoes the request."""

from collections.abc import Sequence

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.requests import ClientDisconnect

from optsweep.core.errors import Fault, OptsweepError, SpecError


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(OptsweepError)
    async def refused(_: Request, error: OptsweepError) -> Response:
        faults = error.faults if isinstance(error, SpecError) else ()
        return _problem(getattr(error, "status", 422), str(error), faults)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        faults = []
        for found in error.errors()[:10]:
            cause = found["msg"].removeprefix("Value error, ").removeprefix("Input ")
            faults.append(Fault(tuple(found["loc"][1:]), cause))
        return _problem(422, str(SpecError(*faults)), faults)

    @app.exception_handler(404)
    async def unknown(request: Request, error: Exception) -> Response:
        *_, last, rest = request.url.path.split("/")
        if last.isalnum() and not rest:
            return RedirectResponse(f"../{last}?{request.url.query}".rstrip("?"))
        return _problem(404, "there is no such route", ())

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, error: ClientDisconnect) -> Response:
        return _problem(400, "the request was cut short", ())


def _problem(status: int, detail: str, faults: Sequence[Fault]) -> Response:
    def text(part: object) -> object:  # A refused key may hold a lone surrogate.
        return part.encode(errors="backslashreplace").decode() if isinstance(part, str) else part

    causes = [{"place": list(map(text, place)), "cause": text(cause)} for place, cause in faults]
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": text(detail), "faults": causes}, status, headers)

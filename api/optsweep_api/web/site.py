"""Serve the page and the API's documentation to anyone. Neither holds any data."""

import gzip
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from optsweep_api.dependencies import TheService
from optsweep_api.web import vega

router = APIRouter(include_in_schema=False)

POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self' data:",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # The browser keeps its copy but asks each time, so an upgrade never mixes old and new files.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(HEADERS)
        return response


_own = _Files(directory=Path(__file__).with_name("static"))
_swagger = _Files(packages=[("fastapi_offline", "static")])


@router.get("/")
async def page(request: Request) -> Response:
    return await _own.get_response("index.html", request.scope)


@router.get("/docs")
async def documentation(request: Request) -> Response:
    return await _own.get_response("docs.html", request.scope)


@router.get("/static/vega.js")
def vega_script(request: Request, service: TheService) -> Response:
    headers = HEADERS | {"ETag": f'"{vega.version()}"', "Vary": "Accept-Encoding"}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    script = vega.gzipped(service.settings.home)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return Response(script, 200, headers | {"Content-Encoding": "gzip"}, "text/javascript")
    return Response(gzip.decompress(script), 200, headers, "text/javascript")


@router.get("/static/swagger/{name}")
async def swagger_file(name: str, request: Request) -> Response:
    return await _swagger.get_response(name, request.scope)


@router.get("/static/{path:path}")
async def own_file(path: str, request: Request) -> Response:
    return await _own.get_response(path, request.scope)

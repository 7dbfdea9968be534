"""The application: its routes, and the token that guards them."""

import secrets
import warnings
from typing import Annotated, Any

from fastapi import Depends, FastAPI
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic.warnings import UnsupportedFieldAttributeWarning

import optsweep
from optsweep.client.schemas import ErrorBody
from optsweep.service_errors import Unauthorized
from optsweep.spec.model import Spec
from optsweep_api.dependencies import same_database
from optsweep_api.problems import explain_errors
from optsweep_api.routes import catalogue, imports, operation, results, sweeps
from optsweep_api.web import site, support
from optsweep_services.service import Service

#: Served under /v1, behind the token.
ROUTERS = [each.router for each in (sweeps, imports, results, catalogue, operation, support)]
#: Served to anyone, as is the API's documentation. Nothing here may show or change any data.
OPEN_ROUTERS = [operation.health_router, site.router]

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody, "description": meaning}
    for status, meaning in {
        401: "The token is missing or wrong.",
        404: "There is no such sweep, cell or run.",
        422: "The request was refused, for the reasons given.",
        503: "The database cannot be reached.",
        507: "The database's disk is full.",
    }.items()
}
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Add the spec's schema, which no route declares, since routes take its raw bytes."""
        document = super().openapi()
        schemas = document["components"]["schemas"]
        if "Spec" not in schemas:
            spec = Spec.model_json_schema(ref_template="#/components/schemas/Spec{model}")
            schemas.update({f"Spec{k}": v for k, v in spec.pop("$defs").items()}, Spec=spec)
        return document


def create_app(service: Service, token: str, temporary: bool = False) -> FastAPI:
    """A `temporary` server was started by a client, for its own needs."""

    async def authorize(given: Bearer) -> None:
        if not (given and secrets.compare_digest(given.credentials.encode(), token.encode())):
            raise Unauthorized(
                "the token is missing or wrong; `optsweep token` on the server prints it, "
                "and clients take it from OPTSWEEP_TOKEN"
            )

    # FastAPI provokes this and hides it, but not for models that are built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = _App(
        title="optsweep",
        version=optsweep.__version__,
        summary=optsweep.__doc__,
        docs_url=None,
        redoc_url=None,
        # Addresses are relative, so that they keep the path prefix of a proxy.
        servers=[{"url": "."}],
        redirect_slashes=False,
    )
    app.state.service = service
    app.state.temporary = temporary
    explain_errors(app)
    checks = [Depends(authorize), Depends(same_database)]
    guarded: dict[str, Any] = {"dependencies": checks, "responses": _ERRORS}
    for router in ROUTERS:
        app.include_router(router, prefix="/v1", **guarded)
    app.include_router(operation.metrics_router, **guarded)
    for router in OPEN_ROUTERS:
        app.include_router(router)
    return app

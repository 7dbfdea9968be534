"""What routes ask for in their signatures."""

from typing import Annotated

from fastapi import Depends, Header, Query, Request
from pydantic import ValidationError

from optsweep.client import expectations
from optsweep.client.expectations import Expectations
from optsweep.client.handover import HEADER, Handover
from optsweep.core.errors import OptsweepError
from optsweep_services import agreement
from optsweep_services.service import Service


async def _service(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service)]


def _expected(request: Request) -> Expectations:
    try:
        return Expectations.model_validate_json(request.headers.get(expectations.HEADER, "{}"))
    except ValidationError:
        raise OptsweepError(f"the header {expectations.HEADER} cannot be read") from None


async def same_database(request: Request) -> None:
    state = request.app.state
    agreement.check_database(_expected(request), state.service.settings, state.temporary)


def _same_computing(request: Request, service: TheService) -> None:
    agreement.check_computing(_expected(request), service.settings)


#: For the routes that start work.
COMPUTES = [Depends(_same_computing)]


def _handed_over(
    service: TheService,
    name: Annotated[str | None, Header(alias=HEADER, include_in_schema=False)] = None,
) -> Handover:
    return Handover() if name is None else Handover.take(service.settings, name)


#: What a client that can write to the data folder has put there for this request.
HandedOver = Annotated[Handover, Depends(_handed_over)]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to return.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="The items to skip.")]

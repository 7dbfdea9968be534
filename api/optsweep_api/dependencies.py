"""What routes ask for in their signatures."""

from typing import Annotated

from fastapi import Depends, Query, Request

from optsweep_services.service import Service


async def _service(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service)]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to return.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="The items to skip.")]

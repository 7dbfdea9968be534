"""The methods and functions that a spec can name."""

from fastapi import APIRouter

from optsweep.catalogue import FunctionInfo, MethodInfo
from optsweep.core.schema import Page
from optsweep_api.dependencies import HandedOver, Limit, Offset, TheService

router = APIRouter(tags=["catalogue"])
Methods = Page[MethodInfo]
Functions = Page[FunctionInfo]


@router.get("/methods")
def methods(
    service: TheService, given: HandedOver, limit: Limit = 1000, offset: Offset = 0
) -> Methods:
    """List the methods, with their parameters and defaults."""
    known = service.planner.listing(given.code).methods
    return Page(items=known[offset : offset + limit], total=len(known))


@router.get("/functions")
def functions(
    service: TheService, given: HandedOver, limit: Limit = 1000, offset: Offset = 0
) -> Functions:
    """List the functions, with their boxes, minima and parameters."""
    known = service.planner.listing(given.code).functions
    return Page(items=known[offset : offset + limit], total=len(known))

"""The methods and functions that a spec can name."""

from fastapi import APIRouter

from optsweep.catalogue import FunctionInfo, MethodInfo
from optsweep.core.schema import Page
from optsweep_api.dependencies import Limit, Offset, TheService

router = APIRouter(tags=["catalogue"])


@router.get("/methods")
def methods(service: TheService, limit: Limit = 1000, offset: Offset = 0) -> Page[MethodInfo]:
    """List the methods, with their parameters and defaults."""
    known = service.planner.listing().methods
    return Page(items=known[offset : offset + limit], total=len(known))


@router.get("/functions")
def functions(service: TheService, limit: Limit = 1000, offset: Offset = 0) -> Page[FunctionInfo]:
    """List the functions, with their boxes, minima and parameters."""
    known = service.planner.listing().functions
    return Page(items=known[offset : offset + limit], total=len(known))

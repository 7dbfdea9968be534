"""What an operator watches."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from optsweep.client.schemas import Cluster, Health
from optsweep_api.dependencies import TheService

router = APIRouter(tags=["operation"])
#: These two are where their tools look for them, outside /v1.
health_router = APIRouter(tags=["operation"])
metrics_router = APIRouter(tags=["operation"])


@router.get("/cluster")
def cluster(service: TheService) -> Cluster:
    """Return the size of the Ray cluster and the address of its dashboard."""
    return service.cluster()


@health_router.get("/healthz", responses={503: {"model": Health}})
def health(service: TheService, response: Response) -> Health:
    """Answer 200 if both the database and Ray do, and else 503. No token is needed."""
    state = service.health()
    response.status_code = 200 if state.status == "ok" else 503
    return state


@metrics_router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: TheService) -> Response:
    """Return metrics for Prometheus."""
    from optsweep_services.metrics import exposition

    return Response(exposition(service), media_type="text/plain; version=0.0.4; charset=utf-8")

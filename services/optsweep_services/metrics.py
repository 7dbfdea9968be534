"""The service's state in Prometheus's text format."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from optsweep.client.schemas import Status
from optsweep.service_errors import ServiceError
from optsweep_services.service import Service

_COUNTERS = {
    "runs": "Runs computed.",
    "tasks": "Tasks that delivered.",
    "tasks_lost": "Tasks lost with their worker or machine.",
    "worker_seconds": "Seconds that workers spent computing.",
    "stored_bytes": "Compressed bytes of runs stored.",
}


class _State(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service = self._service
        health = service.health()
        snapshot = service.snapshot()
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"optsweep_{name}", meaning, getattr(snapshot.totals, name))
        flights = snapshot.tasks_in_flight
        yield GaugeMetricFamily("optsweep_tasks_in_flight", "Tasks sent to Ray.", flights)
        yield GaugeMetricFamily("optsweep_cpus", "CPUs in the Ray cluster.", service.cpus())
        yield GaugeMetricFamily("optsweep_database_up", "1 if it works.", health.database == "ok")
        yield GaugeMetricFamily("optsweep_ray_up", "1 if it answers.", health.ray == "ok")
        with suppress(ServiceError):
            counts = service.store.counts()
            sweeps = GaugeMetricFamily("optsweep_sweeps", "Sweeps by status.", labels=["status"])
            for status in get_args(Status):
                sweeps.add_metric([status], counts.get(status, 0))
            yield sweeps


def exposition(service: Service) -> bytes:
    registry = CollectorRegistry()
    registry.register(_State(service))
    ProcessCollector(registry=registry)
    return generate_latest(registry)

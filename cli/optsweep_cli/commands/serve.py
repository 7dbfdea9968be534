"""The commands that keep running: the server and the nodes of a Ray cluster."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Annotated
from urllib.parse import quote

import typer

from optsweep.client import server_lock
from optsweep.client.locks import locked
from optsweep.client.settings import Settings
from optsweep.core import forking
from optsweep.core.bulk import in_bulk
from optsweep.core.errors import OptsweepError
from optsweep.engine.preparing import prepare
from optsweep.service_errors import Conflict
from optsweep_cli.connection import listen, settings_with
from optsweep_cli.terminal import Plugins, complain, say
from optsweep_workers import allowance
from optsweep_workers.node import Head, RayNode

log = logging.getLogger("optsweep")

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 is any free port.")]
Cpus = Annotated[int | None, typer.Option(min=0, help="The CPUs to compute on here.")]


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Port = 8000,
    cpus: Cpus = None,
    plugin: Plugins = None,
    temporary: Annotated[bool, typer.Option("--temporary", hidden=True)] = False,
) -> None:
    """Run the server, with a Ray of its own or the one at OPTSWEEP_RAY_ADDRESS."""
    settings = settings_with(plugin, cpus)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    log.setLevel(logging.INFO)
    _on_stop(signal.default_int_handler)
    with ExitStack() as stack:
        try:
            publish = stack.enter_context(server_lock.occupy(settings, temporary))
        except Conflict:
            if temporary:  # Another client was quicker to start one.
                return
            raise
        listener, url = listen(host, port)
        publish(url)
        new_node = partial(_own_node, settings)
        at_once = not temporary or settings.ray_address or settings.cpus == 0
        if at_once:
            node = stack.enter_context(new_node())
        else:
            forking.have_ready(prepare)

        # Workers take a while to start, and these imports pass the time.
        with in_bulk():
            from optsweep_api.server import serving
            from optsweep_services.service import Service
            from optsweep_workers.growing_pool import GrowingPool
            from optsweep_workers.ray_pool import RayPool

            gc.freeze()

        service = stack.enter_context(Service(settings))
        cpus = settings.cpus or allowance.cpus()
        service.take_charge(RayPool(node) if at_once else GrowingPool(cpus, new_node))
        stack.enter_context(serving(service, listener, settings.api_token(), temporary))
        _on_stop(lambda *_: service.stopping.set())
        log.info("Serving at %s, with its data in %s", url, settings.home)
        # A token that the operator chose is theirs to keep out of log files.
        if not temporary and (settings.token is None or sys.stdout.isatty()):
            print(f"Open {url}/#token={quote(settings.api_token(), safe='')}", flush=True)
        while not service.stopping.wait(0.5):
            if temporary and _abandoned(settings):
                break
        log.info("Stopping. Unfinished sweeps go on at the next start.")
    if isinstance(service.failure, OptsweepError):
        complain(str(service.failure))
    elif service.failure:
        log.error("The server failed", exc_info=service.failure)
    # All is stored and closed. Ray's exit handlers would wait a minute for a cluster that is gone.
    os._exit(1 if service.failure else 0)


def worker(
    address: Annotated[
        str | None, typer.Argument(help="The head's HOST:PORT; by default OPTSWEEP_RAY_ADDRESS.")
    ] = None,
    cpus: Cpus = None,
) -> None:
    """Add this machine to a Ray cluster. It needs the head's token in OPTSWEEP_RAY_TOKEN."""
    settings = Settings.load(ray_address=address, cpus=cpus)
    if settings.ray_address is None:
        raise OptsweepError("give the head's address as HOST:PORT, or set OPTSWEEP_RAY_ADDRESS")
    _hold_node(settings, settings.ray_address)


def head(
    host: Annotated[
        str, typer.Option(help="The address that other machines reach this one at.")
    ] = "127.0.0.1",
    port: Port = 6379,
    dashboard_host: Annotated[str, typer.Option(help="Where the dashboard listens.")] = "127.0.0.1",
    dashboard_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8265.")
    ] = None,
    cpus: Cpus = None,
) -> None:
    """Start the head of a Ray cluster, for `serve` and `worker` to join."""
    _hold_node(Settings.load(cpus=cpus), Head(host, port, dashboard_host, dashboard_port))


def _own_node(settings: Settings) -> RayNode:
    """A server can only attach to a cluster through a node of its own, which need not compute."""
    if settings.ray_address:
        return RayNode(settings.cluster_token(), settings.ray_address, settings.cpus or 0)
    return RayNode(settings.cluster_token(), Head(dashboard_later=True), settings.cpus)


def _hold_node(settings: Settings, role: Head | str) -> None:
    _on_stop(signal.default_int_handler)
    try:
        with RayNode(settings.cluster_token(), role, settings.cpus) as node:
            address, dashboard = node.ready()
            message = f"Ray is running at {address}"
            if dashboard:
                message += f", its dashboard at {dashboard}"
            say(message)
            node.wait()
    except KeyboardInterrupt:
        return
    raise OptsweepError("this Ray node has ended, perhaps because the head was lost")


def _abandoned(settings: Settings) -> bool:
    with locked(settings.path(server_lock.CLIENTS_LOCK), patience=0) as alone:
        return alone is not None


def _on_stop(handler: Callable[..., object]) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, handler)

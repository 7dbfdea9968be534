"""Serve the application from a thread, which leaves the main one its signals."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from optsweep_api.app import create_app
from optsweep_services.service import Service

_GRACE_SECONDS = 5


@contextmanager
def serving(
    service: Service, listener: socket.socket, token: str, temporary: bool = False
) -> Iterator[None]:
    config = uvicorn.Config(
        create_app(service, token, temporary),
        log_config=None,
        log_level="warning",
        access_log=False,  # A URL might hold a token.
        lifespan="off",
        ws="none",
        timeout_keep_alive=30,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        service.stopping.set()
        server.should_exit = True
        if server.server_state.tasks:  # Else its pauses would be a tenth of a short command.
            thread.join(_GRACE_SECONDS + 1)  # A request that waits for a child is not cancelled.

"""Reach the service, whether or not a server is running."""

import secrets
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import optsweep  # Its `Client` is loaded on first use. A server needs none.
from optsweep.client import server_lock
from optsweep.client.settings import Settings
from optsweep.core.errors import OptsweepError


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Open a port, and return it with its URL. Requests queue there until they can be served."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        raise OptsweepError(f"cannot listen on {host}, port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    if ":" in name:
        name = f"[{name}]"
    return listener, f"http://{name}:{listener.getsockname()[1]}"


def settings_with(
    plugins: Sequence[Path] | None = None, cpus: int | None = None, remote: bool = True
) -> Settings:
    """The settings, with the files of `--plugin` added to those of the environment."""
    settings = Settings.load(cpus=cpus)
    for path in plugins or ():
        if not path.is_file():
            raise OptsweepError(f"there is no plug-in file {path}")
    if plugins and remote and settings.url:
        raise OptsweepError("whoever starts a server chooses its plug-ins; unset OPTSWEEP_URL")
    return Settings.load(cpus=cpus, plugins=[*settings.plugins, *plugins]) if plugins else settings


def connected(settings: Settings) -> "optsweep.Client":
    """A client of a server with workers. It is started if there is none."""
    return optsweep.Client() if settings.url else optsweep.Client.local(plugins=settings.plugins)


def has_server(settings: Settings) -> bool:
    return bool(settings.url or server_lock.find(settings))


def has_lasting_server(settings: Settings) -> bool:
    if settings.url:
        return True
    server = server_lock.find(settings)
    return server is not None and not server.temporary


@contextmanager
def reading(
    settings: Settings | None = None, may_write: bool = False
) -> Iterator["optsweep.Client"]:
    """Yield a client of the running server, or else of one inside this process that has no Ray."""
    settings = settings or settings_with()
    if has_server(settings):
        with connected(settings) if settings.plugins else optsweep.Client() as client:
            yield client
        return

    from optsweep_api.server import serving
    from optsweep_services.service import Service

    listener, url = listen("127.0.0.1", 0)
    token = secrets.token_hex(32)
    with Service(settings) as service:
        if may_write:
            service.take_charge(pool=None)
        with (
            serving(service, listener, token),
            optsweep.Client(url, token, home=settings.home) as client,
        ):
            yield client

"""Submit and find sweeps."""

import json
import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from optsweep.client.schemas import Cluster, Estimate, SweepInfo, SweepSummary
from optsweep.client.sweep import Sweep, sweep_path
from optsweep.client.transport import Transport
from optsweep.core.errors import SpecError
from optsweep.service_errors import NotFound, Unavailable

if TYPE_CHECKING:
    from optsweep.client.settings import Settings
    from optsweep.spec.model import Spec

    Source = Spec | Mapping[str, Any] | str | os.PathLike[str] | None


class Client:
    """A connection to a server.

    The address and the token come from the arguments, else from `OPTSWEEP_URL` and
    `OPTSWEEP_TOKEN`, else from the server that is running on the data folder `home`.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, home: str | Path | None = None
    ) -> None:
        from optsweep.client.settings import Settings

        settings = Settings.load(url=url, token=token, home=home)
        self._connect(partial(_locate, settings), settings)

    @classmethod
    def local(cls, **settings: Any) -> Self:
        """Use the data folder's server, or run one until this client is closed.

        Keywords are settings, such as `home`, `db` and `cpus`.
        """
        from optsweep.client.local import LocalServer
        from optsweep.client.settings import Settings

        loaded = Settings.load(**settings)
        server, client = LocalServer(loaded), cls.__new__(cls)
        client._connect(server.url, loaded)
        client._exits.callback(server.close)
        return client

    def _connect(self, locate: Callable[[], str], settings: "Settings") -> None:
        self._transport = Transport(locate, settings.api_token())
        self._exits = ExitStack()
        self._exits.callback(self._transport.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._exits.close()

    @property
    def url(self) -> str:
        return self._transport.locate()

    def submit(self, spec: "Source" = None, /, **keys: Any) -> Sweep:
        """Start a sweep. The spec is a file, a mapping or a `Spec`, and keywords add to it."""
        once = {"Idempotency-Key": secrets.token_hex(16)}
        answer = self._transport.request(
            "POST", "/v1/sweeps", content=_body(spec, keys), headers=once
        )
        return Sweep(self._transport, SweepInfo.model_validate_json(answer.content))

    def estimate(self, spec: "Source" = None, /, **keys: Any) -> Estimate:
        """Check a spec, and say what it would take."""
        answer = self._transport.request("POST", "/v1/sweeps/estimate", content=_body(spec, keys))
        return Estimate.model_validate_json(answer.content)

    def sweep(self, id: str) -> Sweep:
        """Find a sweep by its id, or the newest by "last"."""
        if id == "last":
            if not (newest := self.sweeps(limit=1)):
                raise NotFound("there are no sweeps yet")
            id = newest[0].id
        return Sweep(self._transport, SweepInfo(**self._transport.get(sweep_path(id))))

    def sweeps(self, limit: int | None = None) -> list[SweepSummary]:
        """List sweeps, newest first."""
        if limit is None or limit > 1000:
            items = list(self._transport.items("/v1/sweeps"))[:limit]
        else:
            items = self._transport.get("/v1/sweeps", limit=limit)["items"]
        return [SweepSummary(**item) for item in items]

    def methods(self) -> list[dict[str, Any]]:
        return list(self._transport.items("/v1/methods"))

    def functions(self) -> list[dict[str, Any]]:
        return list(self._transport.items("/v1/functions"))

    def cluster(self) -> Cluster:
        return Cluster(**self._transport.get("/v1/cluster"))


def _locate(settings: "Settings") -> str:
    if settings.url:
        return (settings.url if "://" in settings.url else f"http://{settings.url}").rstrip("/")
    from optsweep.client import server_lock

    if server := server_lock.find(settings):
        return server.url
    raise Unavailable(
        f"no server is running on {settings.home}. Start one with `optsweep serve`, set "
        "OPTSWEEP_URL, or use `optsweep run` or `Client.local()`, which need none"
    )


def _body(spec: "Source", keys: dict[str, Any]) -> bytes:
    if isinstance(spec, str | os.PathLike):
        from optsweep.spec.reading import load_spec

        spec = load_spec(Path(spec).expanduser().read_bytes())
    fields: Any = _plain(spec) if hasattr(spec, "model_dump") else {} if spec is None else spec
    content = {**fields, **keys} if isinstance(fields, Mapping) else fields
    return json.dumps(content, default=_plain, separators=(",", ":")).encode()


def _plain(value: Any) -> Any:
    """Give JSON what it does not know: arrays, NumPy's scalars, ranges and parts of a spec."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range) and len(value) <= 10**6:
        return list(value)
    raise SpecError.at((), f"a spec holds names, numbers, lists and mappings, not {value!r:.60}")

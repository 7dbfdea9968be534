"""HTTP to the service, with its errors raised as the exceptions that they were."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import httpx

from optsweep.client.expectations import Expectations
from optsweep.core.errors import Fault, OptsweepError, SpecError
from optsweep.service_errors import ServiceError, Unavailable

_PAGE = 1000
#: The pauses between tries. Every request can be repeated: a submission has its key.
_PAUSES = (0.1, 0.3, 0.6, 1.0)


class Transport:
    """`locate` gives the server's address. It is asked each time, since a new server may move."""

    def __init__(self, locate: Callable[[], str], token: str) -> None:
        self.locate = locate
        self._headers = {"Authorization": f"Bearer {token}"}
        self._clients: dict[str, httpx.Client] = {}

    def expect(self, expectations: Expectations) -> None:
        """Call this before the first request."""
        self._headers |= expectations.headers()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _http(self, url: str) -> httpx.Client:
        """On loopback, settings for proxies and certificates are not even read.

        A proxy could not reach the server there, and would see the token.
        """
        if url not in self._clients:
            address = httpx.URL(url)
            local = re.fullmatch(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0", address.host)
            try:
                secure = address.scheme == "https" and httpx.create_ssl_context()
                client = httpx.Client(
                    headers=self._headers,
                    timeout=httpx.Timeout(600, connect=5),
                    verify=secure,
                    trust_env=not local,
                )
            except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
                cause = "the environment's proxy or certificate settings cannot be used"
                raise OptsweepError(f"cannot reach {url}: {cause} ({error})") from None
            self._clients.setdefault(url, client)
        return self._clients[url]

    def request(
        self, method: str, path: str, params: dict[str, Any] | None = None, **options: Any
    ) -> httpx.Response:
        return self._send(method, path, params or {}, stream=False, **options)

    def get(self, path: str, /, **params: Any) -> Any:
        return self.request("GET", path, params).json()

    def items(
        self, path: str, /, headers: dict[str, str] | None = None, **params: Any
    ) -> Iterator[Any]:
        """Every item of a paged list."""
        offset = 0
        while True:
            paging = {"limit": _PAGE, "offset": offset}
            page = self.request("GET", path, params | paging, headers=headers).json()
            yield from page["items"]
            offset += len(page["items"])
            if offset >= page["total"] or not page["items"]:
                return

    @contextmanager
    def stream(self, path: str, /, **params: Any) -> Iterator[httpx.Response]:
        with closing(self._send("GET", path, params, stream=True)) as response:
            try:
                yield response
            except httpx.TransportError as error:
                raise Unavailable(f"the connection to the server broke ({error})") from None

    def _send(
        self, method: str, path: str, params: dict[str, Any], stream: bool, **options: Any
    ) -> httpx.Response:
        given = {name: value for name, value in params.items() if value is not None}
        for pause in (*_PAUSES, 0):
            url = self.locate()
            try:
                http = self._http(url)
                request = http.build_request(method, url + path, params=given, **options)
                response = http.send(request, stream=stream)
                if response.is_success:
                    return response
                response.read()
                failure = _error(response)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError) as error:
                raise OptsweepError(f"cannot send a request to {url!r}: {error}") from None
            except httpx.TransportError as error:
                failure = Unavailable(f"cannot reach the server at {url} ({error})")
            if not isinstance(failure, Unavailable):
                break
            time.sleep(pause)
        raise failure


def _error(response: httpx.Response) -> OptsweepError:
    try:
        body = response.json()
        detail = str(body["detail"])
        faults = body.get("faults")
    except (ValueError, KeyError, TypeError):
        detail = f"the server answered {response.status_code} {response.reason_phrase}"
        faults = []
    if faults:
        return SpecError(*(Fault(tuple(fault["place"]), fault["cause"]) for fault in faults))
    kinds = {kind.status: kind for kind in ServiceError.__subclasses__()}
    kinds[502] = kinds[504] = Unavailable  # From a proxy, while the server restarts.
    return kinds.get(response.status_code, OptsweepError)(detail)

"""HTTP to one endpoint."""

import asyncio
import atexit
import json
import os
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

import httpx
from pyreqwest.client import ClientBuilder
from pyreqwest.compatibility.httpx import HttpxTransport
from pyreqwest.exceptions import PyreqwestError

from .endpoint import Endpoint
from .errors import EndpointError, LostReplyError, TransientError, UnreachableError
from .failures import read_failure

CONNECT_SECONDS = 10


class Connection:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._headers = {"User-Agent": "sci-etl", **endpoint.headers()}
        self._transport = _transport(endpoint)
        self._urls: dict[str, httpx.URL] = {}

    async def send(self, method: str, path: str, *, content: bytes | None = None, **arguments: Any) -> httpx.Response:
        """Return a successful response, read whole, or raise what the failure means."""
        if path not in self._urls:
            self._urls[path] = httpx.URL(self._endpoint.address(path))
        url = self._urls[path].copy_merge_params(arguments.pop("params")) if "params" in arguments else self._urls[path]
        headers = self._headers if content is None else {**self._headers, "Content-Type": "application/json"}
        request = httpx.Request(method, url, headers=headers, content=content, **arguments)
        try:
            # One deadline for the whole exchange: a server that trickles bytes never trips a read timeout.
            async with asyncio.timeout(self._timeout):
                await request.aread()
                response = await self._transport.handle_async_request(request)
                try:
                    await response.aread()
                finally:
                    await response.aclose()
        except TimeoutError:
            raise LostReplyError(f"no whole reply within the timeout of {self._timeout:g} s") from None
        except (httpx.HTTPError, PyreqwestError) as error:
            raise self._failure(error) from None
        if not response.is_success:
            raise read_failure(self._endpoint, response.status_code, response.headers, parse_json(response.content))
        return response

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _failure(self, error: BaseException) -> TransientError:
        details = getattr(error.__cause__ or error, "details", None) or {}
        causes = [cause["message"] for cause in details.get("causes") or ()] or [str(error)]
        cause = self._endpoint.scrub(causes[-1])
        # The transport raises ConnectError for a connection that drops later, too.
        if isinstance(error, httpx.ConnectTimeout) or "client error (Connect)" in causes:
            return UnreachableError(cause)
        return LostReplyError(f"the connection broke: {cause}")


@atexit.register
def _let_the_transport_finish() -> None:
    """Its own threads hand each reply to the event loop, and abort the process if Python ends while one is at it."""
    for _ in range(500):
        time.sleep(0.002)
        if sys._current_frames().keys() <= {thread.ident for thread in threading.enumerate()}:
            return


def parse_json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _transport(endpoint: Endpoint) -> HttpxTransport:
    """httpx's own pool does work that grows with the square of its connections; this one does not."""
    builder = ClientBuilder().follow_redirects(False).connect_timeout(timedelta(seconds=CONNECT_SECONDS))
    if endpoint.provider.local:
        builder = builder.no_proxy()
    bundles = map(os.environ.get, ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"))
    try:
        if endpoint.url.startswith("https"):
            for bundle in set(filter(None, bundles)):
                builder = builder.add_root_certificate_pem(Path(bundle).read_bytes())
        return HttpxTransport(builder.build())
    except (OSError, ValueError) as error:
        raise EndpointError(f"The certificates can't be loaded: {error}. Check SSL_CERT_FILE.") from None

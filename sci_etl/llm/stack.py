"""A model's name in, a client with all its layers out."""

import asyncio
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sci_etl.errors import UsageError
from sci_etl.waiting import wait

from .adaptation import Adapting, Withdrawing
from .budget import Budget
from .client import DEFAULT_RETRIES, DEFAULT_TIMEOUT_SECONDS, Answer, Client, Request, Wrapper
from .conversation import Conversation
from .endpoint import find_endpoint
from .errors import NotAskedError
from .http import HttpClient
from .metering import Meter, Metered
from .prices import FixedPrice, ListedPrice
from .retries import Retrying
from .weights import served_weights

EMBEDDED = "embedded"
FREE = FixedPrice(0.0, 0.0)


class HeldBack(Wrapper):
    """Has a client's identity, and sends nothing."""

    def __init__(self, inner: Client, reason: str) -> None:
        super().__init__(inner)
        self._reason = reason

    async def complete(self, request: Request) -> Answer:
        raise NotAskedError(self._reason)


def runs_in_process(model: str, base_url: str | None) -> bool:
    return model.lower() == EMBEDDED or (model.lower().endswith(".gguf") and not base_url)


def open_embedded(
    model: str,
    folder: Path,
    temperature: float | None,
    options: Mapping[str, Any] | None,
    on_download: Callable[[str, int, int], None] | None = None,
) -> Wrapper:
    from .embedded.client import EmbeddedClient

    weights = None if model.lower() == EMBEDDED else folder / Path(model).expanduser()
    if weights and not weights.is_file():
        raise UsageError(f"There is no model file at {model}. Check the path.")
    client = EmbeddedClient(weights, on_progress=on_download)
    client.options = {**client.options, **(options or {})}
    client.temperature = temperature or client.temperature
    return Wrapper(client)


def live_stack(
    bottom: Client,
    meter: Meter,
    slots: asyncio.Semaphore,
    retries: int,
    batched: Callable[[Client, HttpClient, Meter], Client] | None = None,
) -> Conversation:
    """Repair, around adaptation, around retries, around the meter."""
    metered = Metered(bottom, meter)
    if not isinstance(bottom, HttpClient):
        return Conversation(Retrying(metered, slots, retries))
    live = Retrying(Withdrawing(metered, bottom), slots, retries)
    return Conversation(Adapting(batched(live, bottom, meter) if batched else live, bottom))


def connect(
    model: str = EMBEDDED,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    temperature: float | None = None,
    options: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    retries: int = DEFAULT_RETRIES,
) -> Conversation:
    """Return a client for `PROVIDER/NAME`, `embedded`, a .gguf file, or any name at `base_url`. It has no cache."""
    if runs_in_process(model, base_url):
        embedded = open_embedded(model, Path(), temperature, options)
        return live_stack(embedded, Meter(Budget(), FREE), asyncio.Semaphore(), retries)
    endpoint = find_endpoint(model, base_url, os.environ, api_key)
    http = HttpClient(endpoint, temperature=temperature, options=options, timeout=timeout)
    if endpoint.is_local:
        http.weights = wait(served_weights(endpoint)) or ""
    slots = asyncio.Semaphore(concurrency or endpoint.provider.concurrency)
    return live_stack(http, Meter(Budget(), ListedPrice(endpoint)), slots, retries)

"""The clients of one run: one stack for each model, under one budget and one limit on requests in flight."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import TYPE_CHECKING

from sci_etl.cache.entry import Entry
from sci_etl.cache.store import Store
from sci_etl.errors import UsageError
from sci_etl.files import make_private_folder
from sci_etl.llm.budget import Budget
from sci_etl.llm.client import Client
from sci_etl.llm.endpoint import find_endpoint
from sci_etl.llm.http import HttpClient
from sci_etl.llm.metering import Meter
from sci_etl.llm.prices import FixedPrice, ListedPrice, Price
from sci_etl.llm.providers import OTHER
from sci_etl.llm.stack import FREE, HeldBack, live_stack, open_embedded, runs_in_process
from sci_etl.llm.weights import served_weights

from .plan import Plan

if TYPE_CHECKING:
    from sci_etl.llm.batch import BatchClient

logger = logging.getLogger("sci_etl")


@dataclass
class Model:
    client: Client
    price: Price | None
    label: str
    small: bool = False


class Models:
    """`own` is the caller's client, which then answers every stage."""

    def __init__(
        self,
        plan: Plan,
        store: Store | None,
        budget: Budget,
        exits: AsyncExitStack,
        on_download: Callable[[str, int, int], None] | None = None,
        own: Client | None = None,
    ) -> None:
        self._plan, self._store, self._budget, self._exits = plan, store, budget, exits
        self._on_download, self._own = on_download, own
        budget.stops_on_error = True
        self._opened: dict[str, Model] = {}
        self.batches: list[BatchClient] = []
        self.concurrency = plan.settings.concurrency or self._usual_concurrency()
        self._slots = asyncio.Semaphore(self.concurrency)

    async def open(self, name: str) -> Model:
        name = self._own.model if self._own else name
        if name not in self._opened:
            self._opened[name] = model = await self._open(name)
            if self._plan.settings.max_cost is not None and (model.price is None or model.price.cost(1, 1) is None):
                raise UsageError(
                    f"--max-cost can't be kept, because the price of {name} is not known. Use --max-requests, or set "
                    f"it in the config, in US dollars for a million tokens: prices: {{{name}: {{input: 1, output: 5}}}}"
                )
        return self._opened[name]

    def _usual_concurrency(self) -> int:
        plan = self._plan
        if self._own:
            return OTHER.concurrency
        names = [stage.model for stage in plan.stages.values() if not runs_in_process(stage.model, plan.base_url)]
        endpoints = (find_endpoint(name, plan.base_url, plan.project.env) for name in names)
        return min((endpoint.provider.concurrency for endpoint in endpoints), default=1)

    async def _open(self, name: str) -> Model:
        plan, settings = self._plan, self._plan.settings
        if self._own:
            return self._stacked(self._own, self._set_price(name), name, self._slots)
        if runs_in_process(name, plan.base_url):
            embedded = open_embedded(
                name, plan.project.folder, settings.temperature, settings.options, self._on_download
            )
            self._exits.push_async_callback(embedded.aclose)
            label = embedded.model if name.lower() == "embedded" else name
            model = self._stacked(embedded, FREE, label, asyncio.Semaphore())
            model.small = True
            return model
        endpoint = find_endpoint(name, plan.base_url, plan.project.env)
        http = HttpClient(
            endpoint, temperature=settings.temperature, options=settings.options, timeout=settings.timeout
        )
        self._exits.push_async_callback(http.aclose)
        if endpoint.is_local:
            http.weights = await self._weights(http)
        price = self._set_price(name) or self._set_price(endpoint.model) or ListedPrice(endpoint)
        return self._stacked(http, price, f"{name} at {endpoint.base_url}" if plan.base_url else name, self._slots)

    def _set_price(self, name: str) -> Price | None:
        given = self._plan.settings.prices.get(name)
        return FixedPrice(given.input, given.output) if given else None

    def _stacked(self, bottom: Client, price: Price | None, label: str, slots: asyncio.Semaphore) -> Model:
        options = self._plan.options
        if options.batch and not (isinstance(bottom, HttpClient) and bottom.endpoint.provider.has_batches):
            raise UsageError(f"--batch needs OpenAI's Batch API, which {label} does not offer. Leave out --batch.")
        if options.offline or options.dry_run:
            return Model(HeldBack(bottom, "the answer is not in the cache, and the run is offline"), price, label)
        meter = Meter(self._budget, price)
        return Model(live_stack(bottom, meter, slots, self._plan.settings.retries, self._batched), price, label)

    def _batched(self, live: Client, http: HttpClient, meter: Meter) -> Client:
        """Put batches in place of live calls, or in front of them where an earlier run left some open."""
        journal = self._plan.project.state / f"batches-{_digest(http)[:12]}.json"
        if not (self._plan.options.batch or (self._store and journal.exists())):
            return live
        from sci_etl.llm.batch import BatchClient

        make_private_folder(journal.parent)
        batch = BatchClient(
            http, meter, journal, self._plan.settings.variant, None if self._plan.options.batch else live
        )
        self._exits.push_async_callback(batch.aclose)
        self.batches.append(batch)
        return batch

    async def _weights(self, http: HttpClient) -> str:
        """Ask the server. The cache keeps its last word, for runs that can't ask."""
        options, store, key = self._plan.options, self._store, _digest(http)
        served = None if options.offline or options.dry_run else await served_weights(http.endpoint)
        note = store.read("weights", key) if store else None
        known = note.text if note else ""
        if served is None:
            if known:
                logger.info("The server was not reached, so its weights are taken to be the last seen: %s.", known)
            return known
        if store and served != known:
            store.write(Entry(key, served, datetime.now(UTC), http.model, "weights"))
        return served


def _digest(http: HttpClient) -> str:
    return sha256(f"{http.base_url} {http.model}".encode()).hexdigest()

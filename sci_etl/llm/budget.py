"""What a run has spent, and the caps on it."""

import asyncio
from collections import deque
from dataclasses import dataclass
from typing import Protocol

import orjson

from .client import Request, Usage
from .errors import NotAskedError
from .prices import Price

STOPPED = "not asked, because the run stopped"
OUTPUT_LIMITS = (8192, 4096, 2048, 1024, 512, 256)
"""Under a cost cap each request gets the first of these token limits that the money left can pay for."""


class Ledger(Protocol):
    def add(self, requests: int, cost: float) -> tuple[int, float]:
        """Add to the totals in one step, and return them."""


class MemoryLedger:
    def __init__(self, requests: int = 0, cost: float = 0.0) -> None:
        self._totals = (requests, cost)

    def add(self, requests: int, cost: float) -> tuple[int, float]:
        self._totals = (self._totals[0] + requests, self._totals[1] + cost)
        return self._totals


@dataclass(frozen=True, slots=True)
class Reservation:
    cost: float = 0.0
    output_limit: int | None = None


class Budget:
    """A request is entered at the most that it can cost before it is sent, and corrected when its bill is known."""

    def __init__(self, max_requests: int | None = None, max_cost: float | None = None, ledger: Ledger | None = None):
        self.usage = Usage()
        self.in_flight = 0
        self.reached = ""
        """The cap that held a request back, if one did."""
        self.stops_on_error = False
        """Whether an `EndpointError` holds back the requests that are waiting, as it must in a run."""
        self._stopped = False
        self._max_requests, self._max_cost = max_requests, max_cost
        self._ledger = ledger or MemoryLedger()
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def reserve(self, request: Request, price: Price | None, most_output: int) -> Reservation:
        """Wait until the caps leave room for the request. Raises `NotAskedError` if they never will."""
        limits = (most_output, *(limit for limit in OUTPUT_LIMITS if limit < most_output))
        # Requests in flight will give most of their reservation back, so wait rather than accept less.
        while not (found := self.try_reserve(request, price, limits[: 1 if self.in_flight else None])):
            if not self.in_flight:
                raise self.out_of_money()
            await self._next_release()
        self.in_flight += 1
        return found

    def try_reserve(
        self, request: Request, price: Price | None, limits: tuple[int, ...], *, batch: bool = False
    ) -> Reservation | None:
        if self._stopped:
            raise NotAskedError(STOPPED)
        if self._max_cost is None or price is None:
            return Reservation() if self._max_requests is None or self._enter(0.0) else None
        # No tokenizer makes more than one token of a byte.
        most_input = 100 + len(orjson.dumps([request.schema, request.followups])) + 1000 * len(request.tools)
        most_input += len((request.system + request.prompt).encode(errors="replace"))
        for limit in limits:
            if self._enter(cost := price.cost(most_input, limit, batch=batch) or 0.0):
                return Reservation(cost, limit)
        return None

    def settle(self, reservation: Reservation, cost: float | None, *, sent: bool = True) -> None:
        """Replace a reservation with the real cost. None, for a bill that is not known, keeps the reservation."""
        if cost is not None and (self._max_cost is not None or not sent):
            self._ledger.add(0 if sent else -1, cost - reservation.cost)

    def release(self) -> None:
        """Mark a request that `reserve` let out as finished."""
        self.in_flight -= 1
        self._wake()

    def stop(self) -> None:
        """Let no more requests out."""
        self._stopped = True

    async def idle(self) -> None:
        while self.in_flight:
            await self._next_release()

    def out_of_money(self) -> NotAskedError:
        self.reached = f"--max-cost {self._max_cost:g}"
        return NotAskedError(f"not asked, to stay within {self.reached}")

    def _enter(self, cost: float) -> bool:
        requests, total = self._ledger.add(1, cost)
        too_many = self._max_requests is not None and requests > self._max_requests
        if not too_many and (self._max_cost is None or total <= self._max_cost + 1e-12):
            return True
        self._ledger.add(-1, -cost)
        if too_many:
            self.reached = f"--max-requests {self._max_requests}"
            raise NotAskedError(f"not asked, to stay within {self.reached}")
        return False

    async def _next_release(self) -> None:
        self._waiting.append(waiter := asyncio.get_running_loop().create_future())
        await waiter

    def _wake(self) -> None:
        while self._waiting:
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)

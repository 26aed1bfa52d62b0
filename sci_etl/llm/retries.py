"""The one layer that retries, and that limits the requests in flight."""

import asyncio
import random
from time import monotonic

from sci_etl.errors import SciEtlError

from .client import Answer, Client, Request, Wrapper
from .errors import EndpointError, RateLimitedError, TransientError, UnansweredError, UnreachableError
from .pacing import Pacer

FIRST_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 16.0
FAILURES_BEFORE_STOPPING = 8


def backoff(attempt: int, error: TransientError) -> float:
    """Seconds to wait after attempt number `attempt`, from 1."""
    first = FIRST_WAIT_SECONDS * (4 if isinstance(error, RateLimitedError) else 1)
    wait: float = min(first * 2 ** min(attempt - 1, 10), LONGEST_WAIT_SECONDS)
    if error.retry_after is None:
        return wait * random.uniform(0.6, 1)
    return error.retry_after + random.uniform(0, min(error.retry_after, 1) / 3)


class Retrying(Wrapper):
    def __init__(self, inner: Client, slots: asyncio.Semaphore, retries: int) -> None:
        super().__init__(inner)
        self._slots = slots
        self._retries = retries
        self._pacer = Pacer()
        self._answered_at = 0.0
        self._failures_in_a_row = 0

    async def complete(self, request: Request) -> Answer:
        began = monotonic()
        attempt = 0
        while True:
            attempt += 1
            try:
                return await self._attempt(request)
            except TransientError as error:
                never_up = isinstance(error, UnreachableError) and not self._answered_at
                if attempt > (min(self._retries, 2) if never_up else self._retries):
                    raise self._give_up(error, attempt, began) from None
                wait = backoff(attempt, error)
            await asyncio.sleep(wait)

    async def _attempt(self, request: Request) -> Answer:
        async with self._slots:
            started = await self._pacer.wait()
            try:
                answer = await self.inner.complete(request)
            except RateLimitedError as error:
                self._pacer.refused(started, error.retry_after)
                raise
        self._pacer.answered()
        self._answered_at, self._failures_in_a_row = monotonic(), 0
        return answer

    def _give_up(self, error: TransientError, attempts: int, began: float) -> SciEtlError:
        if self._answered_at < began:
            self._failures_in_a_row += 1
        if isinstance(error, UnreachableError) and (self._answered_at < began or self._failures_in_a_row):
            return EndpointError(
                f"{self.base_url} can't be reached: {error}. Check the URL, the network and that the server is running."
            )
        if self._failures_in_a_row >= FAILURES_BEFORE_STOPPING:
            return EndpointError(
                f"{self.base_url} fails every request ({error}). Check the server, or try again later."
            )
        return UnansweredError(f"no answer after {attempts} attempt{'s' * (attempts > 1)}: {error}")

"""Counting and pricing each request that goes out."""

import logging
from dataclasses import replace

from .budget import OUTPUT_LIMITS, Budget, Reservation
from .client import Answer, Client, Request, Usage, Wrapper
from .errors import CutOffError, DeniedError, EndpointError, LostReplyError, UnansweredError, UnreachableError
from .prices import Price

logger = logging.getLogger("sci_etl")

CHARS_PER_TOKEN = 4


def estimate_input_tokens(request: Request) -> int:
    return (len(request.system) + len(request.prompt)) // CHARS_PER_TOKEN + 10


def token_limit(client: Wrapper, request: Request) -> int:
    """The most output that a cost cap allows a request: the user's own limit, if that is lower."""
    options = {**(client.options or {}), **(request.options or {})}
    limits = (options.get("max_tokens"), options.get("max_completion_tokens"), OUTPUT_LIMITS[0])
    return min(limit for limit in limits if isinstance(limit, int) and limit > 0)


class Meter:
    """Enters one model's bills in the run's budget."""

    def __init__(self, budget: Budget, price: Price | None) -> None:
        self.budget, self.price = budget, price
        self._warned = False

    def cost_of(self, usage: Usage, *, batch: bool = False) -> float | None:
        if usage.cost is not None or not (self.price and (usage.input_tokens or usage.output_tokens)):
            return usage.cost
        return self.price.cost(usage.input_tokens, usage.output_tokens, cached_tokens=usage.cached_tokens, batch=batch)

    def bill(self, request: Request, usage: Usage, text: str = "", *, batch: bool = False) -> float | None:
        """Complete `usage` with its cost, add it to the run's, and return that cost."""
        if not (usage.input_tokens or usage.output_tokens):
            usage.input_tokens, usage.output_tokens = estimate_input_tokens(request), len(text) // CHARS_PER_TOKEN
            if not self._warned:
                self._warned = True
                logger.info("The model reports no token counts, so they are estimated from the length of the text.")
        usage.cost = self.cost_of(usage, batch=batch)
        self.budget.usage += Usage(0, usage.input_tokens, usage.output_tokens, usage.cost, usage.cached_tokens)
        return usage.cost


class Metered(Wrapper):
    def __init__(self, inner: Client, meter: Meter) -> None:
        super().__init__(inner)
        self._meter = meter

    @property
    def usage(self) -> Usage:
        return self._meter.budget.usage

    async def complete(self, request: Request) -> Answer:
        meter, budget = self._meter, self._meter.budget
        reservation = await budget.reserve(request, meter.price, most := token_limit(self, request))
        if reservation.output_limit:
            request = replace(request, output_limit=reservation.output_limit)
        budget.usage.requests += 1
        try:
            answer = await self.inner.complete(request)
            budget.settle(reservation, meter.bill(request, answer.usage, answer.text))
        except UnansweredError as error:
            if error.usage:
                budget.settle(reservation, meter.bill(request, error.usage))
            elif not isinstance(error, LostReplyError):
                self._refund(reservation, sent=not isinstance(error, UnreachableError))
            if isinstance(error, CutOffError) and (reservation.output_limit or most) < most:
                raise budget.out_of_money() from None
            raise
        except EndpointError as error:
            self._refund(reservation, sent=isinstance(error, DeniedError))
            if budget.stops_on_error:
                budget.stop()
            raise
        finally:
            budget.release()
        return answer

    def _refund(self, reservation: Reservation, *, sent: bool) -> None:
        self._meter.budget.settle(reservation, 0.0, sent=sent)
        self._meter.budget.usage.requests -= not sent

"""Counting and pricing each request that goes out."""

import logging
from dataclasses import replace

from .budget import OUTPUT_LIMITS, Budget, Reservation
from .client import Answer, Client, Request, Usage, Wrapper
from .errors import CutOffError, EndpointError, LostReplyError, UnansweredError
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

    def bill(
        self, request: Request, usage: Usage, reservation: Reservation | None, text: str = "", *, batch: bool = False
    ) -> None:
        """Complete `usage` with its cost, and add it to the run's."""
        if not (usage.input_tokens or usage.output_tokens):
            usage.input_tokens, usage.output_tokens = estimate_input_tokens(request), len(text) // CHARS_PER_TOKEN
            if not self._warned:
                self._warned = True
                logger.info("The model reports no token counts, so they are estimated from the length of the text.")
        if usage.cost is None and self.price:
            usage.cost = self.price.cost(
                usage.input_tokens, usage.output_tokens, cached_tokens=usage.cached_tokens, batch=batch
            )
        if reservation:
            self.budget.settle(reservation, usage.cost)
        self.budget.usage += replace(usage, requests=0)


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
            meter.bill(request, answer.usage, reservation, answer.text)
        except UnansweredError as error:
            if error.usage:
                meter.bill(request, error.usage, reservation)
            elif not isinstance(error, LostReplyError):
                budget.settle(reservation, 0.0)
            if isinstance(error, CutOffError) and (reservation.output_limit or most) < most:
                raise budget.out_of_money() from None
            raise
        except EndpointError:
            budget.settle(reservation, 0.0)
            raise
        finally:
            budget.release()
        return answer

"""What tokens cost."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from .endpoint import Endpoint


class Price(Protocol):
    def cost(
        self, input_tokens: int, output_tokens: int, *, cached_tokens: int = 0, batch: bool = False
    ) -> float | None:
        """US dollars, or None if the price is not known."""


@dataclass(frozen=True)
class FixedPrice:
    """US dollars for a million tokens."""

    input: float
    output: float

    def cost(self, input_tokens: int, output_tokens: int, *, cached_tokens: int = 0, batch: bool = False) -> float:
        # One rate for all input, so the cost is never understated.
        return (input_tokens * self.input + output_tokens * self.output) / (2e6 if batch else 1e6)


@dataclass(frozen=True)
class ListedPrice:
    """The price in the table that ships with genai-prices, which is loaded on first use."""

    endpoint: Endpoint

    def cost(
        self, input_tokens: int, output_tokens: int, *, cached_tokens: int = 0, batch: bool = False
    ) -> float | None:
        # Without a provider, a local copy of a model would get its maker's price.
        if not (price_list := self.endpoint.provider.price_list):
            return None
        return _listed(price_list, self.endpoint.model, input_tokens, output_tokens, cached_tokens, batch)


@lru_cache(maxsize=1024)
def _listed(provider: str, model: str, inputs: int, outputs: int, cached: int, batch: bool) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(input_tokens=inputs, output_tokens=outputs, cache_read_tokens=min(cached, inputs))
    try:
        price = genai_prices.calc_price(
            usage, model, provider_id=provider, price_context={"processing": "batch"} if batch else None
        )
    except LookupError:
        return None
    return float(price.total_price)

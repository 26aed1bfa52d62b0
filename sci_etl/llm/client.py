"""The client protocol: a `Request` goes in, an `Answer` comes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, Self

if TYPE_CHECKING:
    from datetime import datetime

    from .tools import Tool

DEFAULT_TIMEOUT_SECONDS = 300.0
DEFAULT_RETRIES = 6


@dataclass(slots=True)
class Usage:
    """What was paid for. `cost` is in US dollars, and None when a price is not known."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    cached_tokens: int = 0
    """The input tokens that the provider billed at its own cache's rate."""

    def __add__(self, other: Usage) -> Usage:
        costs = [usage.cost for usage in (self, other) if usage.cost is not None]
        unpriced = any(usage.cost is None and usage.input_tokens for usage in (self, other))
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs and not unpriced else None,
            self.cached_tokens + other.cached_tokens,
        )


@dataclass(slots=True)
class Request:
    """One question. The fields down to `variant` are in the cache key; the others are not."""

    prompt: str
    system: str = ""
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of the answer. Don't change it in place once it has been sent."""
    json: bool = False
    """Ask for any JSON object, where there is no schema."""
    probability: bool = False
    """Ask a yes-or-no question and get `{"probability": P}`, the probability of yes. For the embedded model."""
    temperature: float | None = None
    """None leaves it to the client."""
    options: Mapping[str, Any] | None = None
    """Other sampling settings, such as `max_tokens` or `seed`."""
    tools: Sequence[Tool] = ()
    variant: str = ""

    check: Callable[[str], Any] | None = None
    """Turns the model's text into `Answer.value`, or raises `RejectedError`. Runs before storing and on each hit."""
    splittable: bool = False
    """The caller splits the text on `TooLongError`, so that outcome is worth storing."""
    stage: str = ""
    paper: str = ""
    followups: Sequence[Mapping[str, Any]] = ()
    """Chat messages after the prompt: a repair or a round of tool results."""
    output_limit: int | None = None
    """The most output tokens that a spending cap allows."""


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(slots=True)
class Answer:
    """The model's text, and where it came from."""

    text: str
    usage: Usage = field(default_factory=Usage)
    """What this answer cost to get. Zero on a hit."""
    value: Any = None
    """What `Request.check` made of the text."""
    sent: Mapping[str, Any] | None = None
    """The settings really sent, after any adaptation to the endpoint."""
    tool_calls: Sequence[ToolCall] = ()
    """Calls that the model waits for."""
    changed_by: Sequence[str] | None = None
    """The tools called in this turn that are not declared `changes_nothing`. None: any tool on offer may have run."""
    rejected: Sequence[tuple[str, str]] = ()
    """(reason, text) of each answer that was rejected on the way to this one."""
    from_cache: bool = False
    cached_at: datetime | None = None
    key: str = ""
    withheld: str = ""
    """Why the answer was not stored, if it was unsafe to reuse."""


class Client(Protocol):
    """Anything that answers requests.

    A client may also have `base_url`, `weights`, `temperature` and `options`, which go into the cache key, `usage`,
    and an `aclose` coroutine.
    """

    @property
    def model(self) -> str: ...

    async def complete(self, request: Request) -> Answer: ...


class Wrapper:
    """A client around another, with the same identity in the cache key."""

    def __init__(self, inner: Client) -> None:
        self.inner = inner
        self.innermost: Client = inner.innermost if isinstance(inner, Wrapper) else inner

    @property
    def model(self) -> str:
        return self.innermost.model

    @property
    def base_url(self) -> str | None:
        url = getattr(self.innermost, "base_url", None)
        return str(url) if url else None

    @property
    def weights(self) -> str | None:
        return getattr(self.innermost, "weights", None)

    @property
    def temperature(self) -> float | None:
        return getattr(self.innermost, "temperature", None)

    @property
    def options(self) -> Mapping[str, Any] | None:
        return getattr(self.innermost, "options", None)

    @property
    def usage(self) -> Usage | None:
        return getattr(self.inner, "usage", None)

    async def complete(self, request: Request) -> Answer:
        return await self.inner.complete(request)

    async def aclose(self) -> None:
        if close := getattr(self.inner, "aclose", None):
            await close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

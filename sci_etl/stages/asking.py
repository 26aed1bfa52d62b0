"""Putting a paper's questions to a client."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn, TypeVar

from sci_etl.llm.client import Answer, Client, Request
from sci_etl.llm.errors import NotAskedError, TooLongError, UnansweredError

from .chunks import MIN_CHUNK_CHARS

T = TypeVar("T")
R = TypeVar("R")

MAX_IN_FLIGHT = 16
"""For one paper. The client has its own limit for the whole run."""


class AtFloorError(UnansweredError):
    """A request is too long, and its text is too short to split."""


async def ask(client: Client, request: Request) -> Answer:
    """Return an answer whose `value` is set. `TooLongError` is raised only if the request is splittable."""
    try:
        answer = await client.complete(request)
    except TooLongError as error:
        if request.splittable:
            raise
        raise AtFloorError(
            f"{str(error).rstrip('.')}, and the text can't be split further (the floor is {MIN_CHUNK_CHARS} "
            "characters). Shorten the prompt, or use a model with a larger context and output limit."
        ) from error
    if answer.value is None and request.check:
        answer.value = request.check(answer.text)
    return answer


async def ask_all(work: Callable[[T], Awaitable[R]], items: Sequence[T], noun: str) -> list[R]:
    """Do all the work even if some fails, so that a rerun asks only for that; then raise the failure."""
    if len(items) == 1:
        return [await work(items[0])]
    results: dict[int, R] = {}
    failures: dict[int, Exception] = {}
    waiting = iter(enumerate(items))

    async def take_turns() -> None:
        for position, item in waiting:
            try:
                results[position] = await work(item)
            except Exception as error:
                failures[position] = error
                if not isinstance(error, UnansweredError):
                    for _ in waiting:  # The run is ending: start no more, but let answers on their way be stored.
                        pass

    await asyncio.gather(*(take_turns() for _ in items[:MAX_IN_FLIGHT]))
    if failures:
        first = min(failures, key=lambda n: (_mildness(failures[n]), n))
        raise_for_part(failures[first], noun, first + 1, len(items))
    return [results[position] for position in range(len(items))]


def _mildness(error: Exception) -> int:
    return isinstance(error, UnansweredError) + isinstance(error, NotAskedError)


def raise_for_part(error: Exception, noun: str, number: int, count: int) -> NoReturn:
    if not isinstance(error, UnansweredError) or count == 1:
        raise error
    # A copy, because papers that share a request share its error.
    named = type(error).__new__(type(error))
    named.__dict__.update(error.__dict__)
    named.args = (f"{noun} {number} of {count}: {error}",)
    raise named from error

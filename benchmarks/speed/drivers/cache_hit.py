"""Prints the seconds that one cache hit takes. Usage: cache_hit.py TOOL ENTRIES, in an empty folder.

The cache is filled, closed and opened again, and each entry is then asked for once, so that every hit is read from
the store.
"""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

SYSTEM = "Include studies that made and measured solar cells."
REPLY = {"reason": "The abstract names the absorber that the authors used in their devices.", "relevant": True}
Ask = Callable[[str], Awaitable[Any]]
misses: list[str] = []


@asynccontextmanager
async def sci_etl() -> AsyncIterator[Ask]:
    from sci_etl import Answer, CachedClient, DiskBackend, Request

    class Model:
        model = "model"

        async def complete(self, request: Request) -> Answer:
            misses.append(request.prompt)
            return Answer(json.dumps(REPLY))

    async with CachedClient(Model(), DiskBackend("cache")) as cached:
        # The peer returns parsed JSON, so this does too.
        yield lambda prompt: cached.complete(Request(prompt, SYSTEM, check=json.loads))


@asynccontextmanager
async def sci_etl_core() -> AsyncIterator[Ask]:
    from sci_etl_core import AsyncLLMClient, AsyncSqliteLLMResponseCache, CachingLLMClient

    class Model(AsyncLLMClient):
        model = "model"

        async def complete_json(self, system_prompt: str, user_content: str, timeout: int | None = None) -> Any:
            misses.append(user_content)
            return REPLY

    cache = AsyncSqliteLLMResponseCache("cache.sqlite")
    cached = CachingLLMClient(Model(), cache)
    yield lambda prompt: cached.complete_json(SYSTEM, prompt)
    await cache.aclose()


async def seconds_each(tool: str, prompts: list[str]) -> float:
    async with {"sci-etl": sci_etl, "sci-etl-core": sci_etl_core}[tool]() as ask:
        start = time.perf_counter()
        for prompt in prompts:
            await ask(prompt)
        return (time.perf_counter() - start) / len(prompts)


def main(tool: str, entries: str) -> None:
    prompts = [f"Abstract {number}. " + "We made and measured a cell. " * 50 for number in range(int(entries))]
    asyncio.run(seconds_each(tool, prompts))
    print(asyncio.run(seconds_each(tool, prompts)))
    if misses != prompts:
        sys.exit("The second pass was not served from the cache.")


main(*sys.argv[1:])

"""Calling async code from plain code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def wait(coroutine: Coroutine[Any, Any, T]) -> T:
    """Return a coroutine's result, also where an event loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _wait_in_thread(coroutine)
    return asyncio.run(coroutine)


def _wait_in_thread(coroutine: Coroutine[Any, Any, T]) -> T:
    tasks: list[asyncio.Task[Any] | None] = []

    async def main() -> T:
        tasks.append(asyncio.current_task())
        return await coroutine

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, main()).result()
        except KeyboardInterrupt:
            for task in filter(None, tasks):
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise

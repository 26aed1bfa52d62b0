"""Identical requests in flight share one call."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class SharedCall(Generic[T]):
    """Runs in a task of its own, and is cancelled only when no one waits for it any more."""

    def __init__(self, call: Coroutine[Any, Any, T]) -> None:
        self._task = asyncio.create_task(call)
        self.waiters = 0

    @property
    def finished(self) -> bool:
        return self._task.done()

    async def wait(self) -> T:
        self.waiters += 1
        try:
            return await asyncio.shield(self._task)
        finally:
            self.waiters -= 1
            if not self.waiters:
                self._task.cancel()

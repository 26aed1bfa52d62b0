"""The whole pipeline, from Python."""

import asyncio
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from .cache.backends.base import Backend
from .llm.client import Client
from .project import Project
from .runs.options import Options
from .runs.progress import Progress
from .runs.runner import execute
from .runs.summary import RunResult

T = TypeVar("T")
Paths = str | Path | Sequence[str | Path]


async def arun(
    papers: Paths = (),
    *,
    project: str | Path = ".",
    client: Client | None = None,
    backend: Backend | None = None,
    **options: Any,
) -> RunResult:
    """Do what `sci-etl run` does in the folder `project`. `options` are its flags, as `Options` lists them.

    `client` answers in place of `model`, and `backend` is used in place of `cache`. Raises `UsageError` for a wrong
    setting, and `EndpointError`, after writing the results so far, if the model can't be used at all.
    """
    paths = [papers] if isinstance(papers, str | Path) else papers
    return await execute(Project(Path(project)), Options(paths, **options), Progress(), client, backend)


def run(
    papers: Paths = (),
    *,
    project: str | Path = ".",
    client: Client | None = None,
    backend: Backend | None = None,
    **options: Any,
) -> RunResult:
    """`arun`, for plain scripts and notebooks."""
    return wait(arun(papers, project=project, client=client, backend=backend, **options))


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

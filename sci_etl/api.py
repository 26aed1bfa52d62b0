"""The whole pipeline, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .cache.backends.base import Backend
from .llm.client import Client
from .project import Project
from .runs.options import Options
from .runs.progress import Progress
from .runs.runner import execute
from .runs.summary import RunResult
from .waiting import wait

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

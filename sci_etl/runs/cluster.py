"""Handing shards of a run to a Dask cluster."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from importlib import import_module
from math import ceil
from typing import TYPE_CHECKING, Any

from sci_etl.errors import UsageError
from sci_etl.llm.errors import EndpointError, UnansweredError
from sci_etl.papers.document import UnreadableError
from sci_etl.papers.entry import Study
from sci_etl.pipeline import Job
from sci_etl.project import Project
from sci_etl.urls import without_credentials

from .ledgers import ledger_name
from .shard import Shard, ShardResult, run_shard

if TYPE_CHECKING:
    from sci_etl.papers.paper import Paper

    from .session import Session

logger = logging.getLogger("sci_etl")

CONNECT_SECONDS = 10
MOST_SHARD_CHARS = 20_000_000
ROUNDS_PER_SHARD = 25
"""A shard ends with its workers partly idle, so it holds many papers for each request in flight."""


@dataclass
class _Running:
    jobs: list[Job]
    concurrency: int
    future: Any
    """Dask cancels a task when its future is dropped."""


class Cluster:
    def __init__(self, session: Session) -> None:
        self._session = session
        # A fresh project, so that the workers read their own environment and no key travels.
        self._plan = replace(session.plan, project=Project(session.plan.project.folder.absolute()))
        self._running: dict[asyncio.Future[ShardResult], _Running] = {}
        self._only_embedded = all(model.small for model in session.staging.models.values())

    async def run(self, jobs: Sequence[Job]) -> None:
        distributed = import_module("distributed")

        address = self._plan.options.cluster or ""
        try:
            client = await distributed.Client(address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise UsageError(
                f"No Dask scheduler answers at {without_credentials(address)}. Start one with `dask scheduler`."
            ) from None
        try:
            await self._dispatch(client, deque(jobs))
        except OSError:
            raise EndpointError(
                f"The Dask scheduler at {without_credentials(address)} went away. Start it again."
            ) from None
        finally:
            for waiter in self._running:
                waiter.cancel()
            await client.close(timeout=1)

    async def _dispatch(self, client: Any, waiting: deque[Job]) -> None:
        pipeline, told = self._session.pipeline, False
        while self._running or (waiting and not pipeline.error):
            workers = len(await client.nthreads())
            if not workers and not told:
                logger.info("The cluster has no worker yet. Waiting for one.")
            told = not workers
            while waiting and not pipeline.error and (concurrency := self._free_share(workers)):
                size = min(ceil(len(waiting) / workers), ROUNDS_PER_SHARD * concurrency)
                shard, jobs = self._shard(waiting, size, concurrency)
                future = client.submit(run_shard, shard, pure=False)
                self._running[asyncio.ensure_future(future)] = _Running(jobs, concurrency, future)
            if not self._running:
                await asyncio.sleep(1)
                continue
            for done in (await asyncio.wait(self._running, timeout=1, return_when=asyncio.FIRST_COMPLETED))[0]:
                self._take(done, self._running.pop(done).jobs)

    def _free_share(self, workers: int) -> int:
        """How many requests in flight a new shard may have. The shards' shares add up to the run's limit."""
        if len(self._running) >= workers:
            return 0
        total = self._session.models.concurrency
        if self._only_embedded and not self._plan.settings.concurrency:
            return 1
        return min(ceil(total / workers), total - sum(running.concurrency for running in self._running.values()))

    def _shard(self, waiting: deque[Job], size: int, concurrency: int) -> tuple[Shard, list[Job]]:
        session = self._session
        jobs: list[Job] = []
        papers: dict[str, Paper] = {}
        chars = 0
        while waiting and len(jobs) < size and chars < MOST_SHARD_CHARS:
            job = waiting.popleft()
            try:
                for entry in {job.study.lead, job.study.kept}:
                    paper = session.catalog.load(entry)
                    papers[entry.id] = session.hooks.prepare(paper) if session.hooks.prepare else paper
                    chars += entry.chars
                jobs.append(job)
            except (UnansweredError, UnreadableError) as error:
                job.problem = f"{job.stage}: {error}"
        copies = [replace(job, study=Study(job.study.lead, job.study.kept, final=True)) for job in jobs]
        run, refresh_before = session.store.run if session.store else "", session.staging.refresh_before
        ledger, history = ledger_name(self._plan.project), session.history.excerpt(papers)
        return Shard(self._plan, run, ledger, refresh_before, concurrency, copies, papers, history), jobs

    def _take(self, done: asyncio.Future[ShardResult], jobs: list[Job]) -> None:
        session = self._session
        if done.cancelled():
            raise ConnectionError
        session.pipeline.finished += len(jobs)
        try:
            result = done.result()
        except UsageError:
            raise
        except Exception as error:
            for job in jobs:
                job.problem = f"the cluster could not run it: {type(error).__name__}: {error}"
            return
        for job, finished in zip(jobs, result.jobs, strict=True):
            for field in fields(Job):
                if field.name != "study":
                    setattr(job, field.name, getattr(finished, field.name))
        if session.store:
            session.store.absorb(result.counts)
        session.history.absorb(result.asked)
        session.budget.usage += result.usage
        session.budget.reached = session.budget.reached or result.cap_reached
        session.pipeline.error = session.pipeline.error or result.error

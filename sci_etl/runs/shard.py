"""What a cluster's worker does: the ordinary pipeline, on a shard of the papers."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import datetime

from sci_etl.cache.backends.redis import RedisBackend
from sci_etl.cache.counters import Counts
from sci_etl.cache.store import Store
from sci_etl.llm.budget import Budget
from sci_etl.llm.client import Usage
from sci_etl.llm.errors import EndpointError
from sci_etl.papers.entry import Entry
from sci_etl.papers.paper import Paper
from sci_etl.pipeline import Job, Pipeline, workers_for

from .history import RunHistory
from .hooks import Hooks
from .ledgers import RedisLedger
from .models import Models
from .plan import Plan
from .staging import Staging

WATCH_SECONDS = 0.2


@dataclass
class Shard:
    plan: Plan
    run: str
    ledger: str
    refresh_before: datetime | None
    concurrency: int
    jobs: list[Job]
    papers: dict[str, Paper]
    history: RunHistory

    def load(self, entry: Entry) -> Paper:
        return self.papers[entry.id]

    load_front = load


@dataclass
class ShardResult:
    jobs: list[Job]
    counts: Counts
    usage: Usage
    asked: dict[str, dict[str, str]]
    cap_reached: str
    error: EndpointError | None


def run_shard(shard: Shard) -> ShardResult:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask can't stop a running task. When the run is interrupted or killed, it only marks it.
    return asyncio.run(_run(shard, lambda: task.state == "cancelled"))


async def _run(shard: Shard, is_cancelled: Callable[[], bool]) -> ShardResult:
    plan = replace(shard.plan, settings=shard.plan.settings.model_copy(update={"concurrency": shard.concurrency}))
    settings = plan.settings
    async with AsyncExitStack() as exits:
        backend = exits.enter_context(RedisBackend.from_url(plan.cache_location or ""))
        store = Store(backend, run=shard.run)
        exits.callback(store.finish)
        budget = Budget(settings.max_requests, settings.max_cost, RedisLedger(backend, shard.ledger))
        # `prepare` has shaped the papers already, so only tools need the hooks file here.
        hooks = Hooks(plan.path(settings.hooks) if settings.hooks and plan.has_tools else None)
        staging = await Staging.open(plan, Models(plan, store, budget, exits), hooks, exits, shard.refresh_before)
        pipeline = Pipeline(staging.build(store, shard.history), shard, workers_for(shard.concurrency))
        work = asyncio.create_task(pipeline.run(shard.jobs))
        while not (await asyncio.wait([work], timeout=WATCH_SECONDS))[0]:
            if is_cancelled() or pipeline.error:
                budget.stop()
        work.result()
    return ShardResult(shard.jobs, store.counts, budget.usage, shard.history.asked, budget.reached, pipeline.error)

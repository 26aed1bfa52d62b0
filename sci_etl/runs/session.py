"""The parts of one run, opened in an order that finds every mistake before anything is paid for."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime

from sci_etl.cache.backends.base import Backend, open_backend
from sci_etl.cache.counters import Stats
from sci_etl.cache.store import BatchStore, ForecastStore, Store
from sci_etl.errors import UsageError, require_extra
from sci_etl.files import make_private_folder
from sci_etl.llm.budget import Budget, Ledger
from sci_etl.llm.client import Client
from sci_etl.papers.catalog import Catalog
from sci_etl.pipeline import Job, Pipeline, workers_for
from sci_etl.project import Project
from sci_etl.results.decisions import Decision, Decisions
from sci_etl.results.writer import check_folder

from .announcements import WaitNotice, announce_models
from .forecast import Forecast
from .history import RunHistory
from .hooks import Hooks
from .last_run import LastRun
from .models import Model, Models
from .options import Options
from .plan import make_plan
from .progress import Progress, Snapshot
from .staging import Staging


class Session:
    def __init__(
        self, project: Project, options: Options, exits: AsyncExitStack, client: Client | None, backend: Backend | None
    ) -> None:
        self.started_at = datetime.now(UTC)
        self.last_run = LastRun(project)
        self.plan = plan = make_plan(project, options, self.last_run.model())
        only_looks = options.dry_run or (options.offline and self.last_run.was_cut_short)
        self.is_recorded = not only_looks and client is None and backend is None
        """Whether this becomes the last run, which a bare `sci-etl run` may repeat."""
        self.on_cluster = bool(options.cluster) and not (options.dry_run or options.offline)
        if self.on_cluster:
            require_extra("distributed", "cluster", "--cluster")
            if not self.is_recorded:
                raise UsageError(
                    "A cluster's workers open their own model and cache. Leave out `client` and `backend`."
                )
        self.hooks = Hooks(plan.path(plan.settings.hooks) if plan.settings.hooks else None)
        self.decisions = Decisions.load(project.decisions, memory=project.state / "decided.json")
        if not options.dry_run:
            check_folder(plan.out)
        with suppress(OSError):
            make_private_folder(project.state)
        ours = [project.state, project.decisions, plan.out, plan.path(plan.settings.prompts)]
        self.catalog = exits.enter_context(
            Catalog(plan.papers, store=project.parsed_text, skip=ours, limit=options.limit)
        )
        self._exits, self._client = exits, client
        self.store = self._open_store(backend)
        self.history = RunHistory(project.state)
        self.forecast = Forecast(batch=options.batch)
        self.jobs: list[Job] = []
        self.on_unreadable: dict[str, Decision | None] = {}
        self.all_read = False

    async def start(self, progress: Progress) -> None:
        plan, options, settings = self.plan, self.plan.options, self.plan.settings
        refresh_before = self.last_run.refresh_before(options) if options.refresh else None
        self.budget = Budget(settings.max_requests, settings.max_cost, self._open_ledger())
        self.models = Models(plan, self.store, self.budget, self._exits, progress.report_download, self._client)
        if self.is_recorded:
            self.last_run.begin(plan, refresh_before)
        try:
            self.staging = await Staging.open(plan, self.models, self.hooks, self._exits, refresh_before)
        except UsageError:
            if self.is_recorded:
                self.last_run.withdraw()
            raise
        self.wait_notice = WaitNotice(self.staging)
        self.pipeline = self.make_pipeline(self.store)
        if self.store:
            self.store.begin_run()
        announce_models(self.staging)
        progress.snapshot = self._snapshot

    def make_pipeline(self, store: Store | None) -> Pipeline:
        options = self.plan.options
        wrap: Callable[[Model], Client] = self.forecast.client if options.dry_run else self.wait_notice.client
        stages = self.staging.build(store, self.history, wrap)
        return Pipeline(stages, self.catalog, workers_for(self.models.concurrency), self.hooks.prepare)

    def _open_store(self, backend: Backend | None) -> Store | None:
        location, options = self.plan.cache_location, self.plan.options
        if location is None:
            return None
        if backend is None:
            backend = self._exits.enter_context(open_backend(location, read_only=options.dry_run))
        kind = ForecastStore if options.dry_run else BatchStore if options.batch else Store
        store = kind(backend, run=str(time.time_ns()), read_only=options.dry_run)
        self._exits.callback(store.finish)
        return store

    def _open_ledger(self) -> Ledger | None:
        plan, settings = self.plan, self.plan.settings
        if not self.is_recorded or (settings.max_cost is None and settings.max_requests is None):
            return None
        from .ledgers import FileLedger, RedisLedger, ledger_name

        carry_on = self.last_run.left_spending(plan.options)
        if self.on_cluster:
            if not carry_on:
                RedisLedger.reset(plan.cache_location or "", ledger_name(plan.project))
            return None
        try:
            ledger = FileLedger(plan.project.state / "spent", carry_on=carry_on)
        except OSError:
            return None
        self._exits.callback(ledger.close)
        return ledger

    def _snapshot(self) -> Snapshot:
        catalog, usage = self.catalog, self.budget.usage
        stats = Stats.of(self.store.counts.copy()) if self.store else Stats()
        return Snapshot(
            done=self.pipeline.finished,
            total=len(self.jobs) if self.all_read else catalog.papers_found + catalog.files_total - catalog.files_done,
            files_read=catalog.files_total if self.all_read else catalog.files_done,
            files=catalog.files_total,
            hits=stats.hits,
            lookups=stats.total_lookups,
            tokens=usage.input_tokens + usage.output_tokens,
            cost=usage.cost,
        )

"""What a run gives back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from sci_etl import __version__
from sci_etl.cache.counters import Stats
from sci_etl.llm.client import Usage, Wrapper
from sci_etl.llm.errors import EndpointError
from sci_etl.pipeline import Job
from sci_etl.results.outcome import Outcome, Status
from sci_etl.stages.findings import Row
from sci_etl.stages.small_model import THRESHOLD

from .session import Session
from .staging import Staging


@dataclass
class RunResult:
    summary: dict[str, Any]
    """What `sci-etl run --json` prints."""
    papers: list[Outcome] = field(repr=False)
    out: Path | None = None
    """The results folder, or None if nothing was written."""
    kept_previous: Path | None = None
    error: EndpointError | None = None
    interrupted: bool = False
    failed_hooks: int = 0
    """For how many papers the `after` hook failed."""

    @property
    def rows(self) -> list[tuple[str, Row]]:
        """(paper, row) for each verified row."""
        return [(outcome.paper, row) for outcome in self.papers for row in outcome.rows]

    @property
    def settled(self) -> bool:
        """Whether no paper is pending or unreadable."""
        return not (self.summary["papers"]["pending"] or self.summary["papers"]["unreadable"])


def summarise(session: Session, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    options, catalog, store = session.plan.options, session.catalog, session.store
    stats = store.stats(session.plan.settings.cache.ttl) if store else Stats(entries=0)
    saw_all = session.all_read and not catalog.left_out
    summary = {
        **_count(outcomes),
        "cache": stats.as_dict(),
        "usage": _usage(session.forecast.certain if options.dry_run else session.budget.usage, stats.cost_saved),
        "partial": not saw_all or options.screen_only,
        "left_out": catalog.left_out,
        "ignored": dict(catalog.ignored),
        "cap_reached": session.budget.reached or None,
        "withheld_papers": sorted(job.study.kept.id for job in session.jobs if job.withheld),
        "unsaved_answers": len(store.unsaved) if store else 0,
        "unmatched_decisions": session.decisions.unmatched() if saw_all else [],
        "started_at": _iso(session.started_at),
        "finished_at": _iso(datetime.now(UTC)),
        **_method(session.staging, stats, session.jobs),
    }
    if options.dry_run:
        summary["usage_max"] = _usage(session.forecast.usage, stats.cost_saved)
    return summary


def _count(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    statuses = Counter(outcome.status for outcome in outcomes)
    return {
        "papers": {"total": len(outcomes), **{status: statuses[status] for status in get_args(Status)}},
        "entities": sum(len(outcome.rows) for outcome in outcomes),
        "unverified": sum(len(outcome.unverified) for outcome in outcomes),
    }


def _usage(usage: Usage, saved: float | None) -> dict[str, Any]:
    # With no request, a cost of 0 is given only where the hits show that the model has a price.
    cost = 0.0 if not usage.requests and saved is not None else usage.cost
    return {
        "requests": usage.requests,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": cost and round(cost, 9),
        "saved": 0.0 if saved is None and cost is not None else saved,
    }


def _method(staging: Staging, stats: Stats, jobs: Sequence[Job]) -> dict[str, Any]:
    """The models, settings and prompts that made the results."""
    plan, stages = staging.plan, {}
    for stage, wanted in plan.stages.items():
        client, counted = Wrapper(staging.models[stage].client), stats.stages.get(stage, Stats())
        stages[stage] = {
            "model": client.model if staging.models[stage].small else wanted.model,
            "base_url": client.base_url,
            "weights": client.weights or None,
            "prompt": wanted.prompt.source,
            "temperature": client.temperature if wanted.prompt.temperature is None else wanted.prompt.temperature,
            "threshold": (THRESHOLD if wanted.prompt.threshold is None else wanted.prompt.threshold)
            if staging.models[stage].small and stage != "extraction"
            else None,
            "cached": wanted.cached,
            "votes": wanted.prompt.votes,
            "tools": [tool.name for tool in staging.tools[stage]],
            "hits": counted.hits,
            "misses": counted.misses,
        }
    extraction = plan.stages.get("extraction")
    fields: Mapping[str, Any] = extraction.prompt.fields if extraction else {}
    first = min((job.first_answer for job in jobs if job.first_answer), default=None)
    last = max((job.last_answer for job in jobs if job.last_answer), default=None)
    return {
        "version": __version__,
        "model": stages["relevance"]["model"],
        "answered": first and last and {"first": _iso(first), "last": _iso(last)},
        "settings": plan.settings.model_dump(include={"temperature", "options", "chunk_chars", "variant", "hooks"})
        | {"limit": plan.options.limit, "screen_only": plan.options.screen_only},
        "stages": stages,
        "fields": {name: {"type": spec.type, "unit": spec.unit} for name, spec in fields.items()},
    }


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")

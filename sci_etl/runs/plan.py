"""Everything that a run is asked to do, checked before anything is read or paid for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sci_etl.errors import UsageError
from sci_etl.llm.stack import EMBEDDED
from sci_etl.project import Project
from sci_etl.settings import Settings, load_settings, overrides, read_config
from sci_etl.stages.prompts import Prompt, load_prompts

from .options import Options

UNNAMED_MODEL = "default"
"""Sent to a server that is given with no model's name. Those that serve one model take any name."""


@dataclass(frozen=True)
class StagePlan:
    prompt: Prompt
    model: str
    cached: bool


@dataclass(frozen=True)
class Plan:
    project: Project
    options: Options
    config: dict[str, Any]
    settings: Settings
    stages: dict[str, StagePlan]
    model: str
    base_url: str | None
    model_is_remembered: bool
    papers: list[Path]

    @property
    def out(self) -> Path:
        return self.path(self.settings.out)

    @property
    def cache_location(self) -> str | None:
        used = any(stage.cached for stage in self.stages.values())
        return self.project.cache_location(self.settings.cache.location) if used else None

    @property
    def has_tools(self) -> bool:
        return any(getattr(self.settings.tools, stage) for stage in self.stages)

    def path(self, given: str) -> Path:
        return self.project.folder / Path(given).expanduser()


def make_plan(project: Project, options: Options, last_model: tuple[str | None, str | None]) -> Plan:
    config = read_config(project, options.config)
    flags = options.given()
    settings = load_settings(project, flags, config)
    if settings.prompts == "prompts" and not (project.folder / "prompts").exists() and (home := project.enclosing()):
        raise UsageError(f"This folder is inside the project {home}. Run sci-etl there.")
    prompts = load_prompts(project.folder / Path(settings.prompts).expanduser())

    model, base_url = settings.model, settings.base_url
    remembered = not model and bool(last_model[0]) and (not base_url or bool(last_model[1]))
    if remembered:
        model, base_url = last_model[0], base_url or last_model[1]
    model = model or (UNNAMED_MODEL if base_url else EMBEDDED)

    named = {"relevance": prompts.relevance}
    if prompts.eligibility:
        named["eligibility"] = prompts.eligibility
    if prompts.extraction and not options.screen_only:
        named["extraction"] = prompts.extraction
    overridden = "model" in overrides(project, flags)
    caching = settings.cache.enabled and not options.no_cache
    stages = {
        stage: StagePlan(prompt, model if overridden else prompt.model or model, caching and prompt.cache)
        for stage, prompt in named.items()
    }
    papers = [project.folder / Path(path).expanduser() for path in options.papers] or [project.default_papers()]
    plan = Plan(project, options, config, settings, stages, model, base_url, remembered, papers)
    _refuse_conflicts(plan)
    return plan


def _refuse_conflicts(plan: Plan) -> None:
    options, location = plan.options, plan.cache_location
    uncached = not all(stage.cached for stage in plan.stages.values())
    conflicts = {
        "--limit must be 1 or more.": options.limit is not None and options.limit < 1,
        "--offline uses cached answers only, so it needs the cache. Turn the cache on.": options.offline
        and not location,
        "--refresh asks again and --offline asks nothing. Use one of them.": options.offline and options.refresh,
        "--batch needs the cache in every stage, or its answers would be lost. Turn it on.": options.batch and uncached,
        "A batch can't call tools. Leave out --batch, or `tools`.": options.batch and plan.has_tools,
        "--batch and --cluster can't be combined. Use one of them.": options.batch and options.cluster,
        "--cluster needs a cache that every worker can reach. Add --cache redis://HOST:PORT": (
            options.cluster and not (location or "").startswith("redis")
        ),
    }
    for message, applies in conflicts.items():
        if applies:
            raise UsageError(message)

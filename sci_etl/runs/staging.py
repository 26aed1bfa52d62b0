"""Putting each stage together: its model, its cache and its tools."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

from sci_etl.cache.client import CachedClient
from sci_etl.cache.key import cache_key
from sci_etl.cache.store import Store
from sci_etl.errors import UsageError
from sci_etl.llm.client import Client, Request, Wrapper
from sci_etl.llm.tools import Tool
from sci_etl.pipeline import Stages
from sci_etl.stages.extraction import Extractor
from sci_etl.stages.screening import Screen

from .history import RunHistory, Signature
from .hooks import Hooks
from .models import Model, Models
from .plan import Plan


@dataclass
class Staging:
    plan: Plan
    models: dict[str, Model]
    tools: dict[str, list[Tool]]
    refresh_before: datetime | None

    @classmethod
    async def open(
        cls, plan: Plan, models: Models, hooks: Hooks, exits: AsyncExitStack, refresh_before: datetime | None
    ) -> Staging:
        opened = {stage: await models.open(wanted.model) for stage, wanted in plan.stages.items()}
        return cls(plan, opened, await _open_tools(plan, hooks, exits), refresh_before)

    def build(
        self, store: Store | None, history: RunHistory, wrap: Callable[[Model], Client] = lambda model: model.client
    ) -> Stages:
        """`wrap` gives the client that a miss goes to."""
        settings = self.plan.settings
        screens: dict[str, Screen] = {}
        extractor = None
        for stage, wanted in self.plan.stages.items():
            model, tools = self.models[stage], self.tools[stage]
            client = wrap(model)
            if store and wanted.cached:
                client = CachedClient(
                    client,
                    store,
                    variant=settings.variant,
                    ttl=settings.cache.ttl,
                    refresh=self.refresh_before or False,
                    history=history,
                )
            history.signatures[stage] = self._signature(stage)
            common: dict[str, Any] = {"tools": tools, "small_model": model.small, "chunk_chars": settings.chunk_chars}
            if stage == "extraction":
                extractor = Extractor(wanted.prompt, client, **common)
            else:
                screens[stage] = Screen(wanted.prompt, client, stage=stage, **common)
        return Stages(screens["relevance"], screens.get("eligibility"), extractor)

    def _signature(self, stage: str) -> Signature:
        """In the order in which a change is blamed for a miss."""
        client, settings = Wrapper(self.models[stage].client), self.plan.settings
        prompt = self.plan.stages[stage].prompt
        parts = prompt.fingerprint()
        rest = Request(f"{parts['settings']} {prompt.votes} {settings.chunk_chars}", tools=self.tools[stage])
        return {
            "model": sha256(f"{client.model} {client.base_url} {client.weights}".encode()).hexdigest()[:16],
            "fields": parts["fields"],
            "prompt": parts["prompt"],
            "settings": cache_key(client, rest, settings.variant)[:16],
        }


async def _open_tools(plan: Plan, hooks: Hooks, exits: AsyncExitStack) -> dict[str, list[Tool]]:
    wanted: dict[str, list[str]] = {stage: getattr(plan.settings.tools, stage) for stage in plan.stages}
    found: dict[str, list[Tool]] = {}
    for name in sorted({name for names in wanted.values() for name in names}):
        if server := plan.settings.mcp_servers.get(name):
            from sci_etl.llm.mcp_tools import mcp_tools

            command = (
                shlex.split(server.command, posix=os.name != "nt")
                if isinstance(server.command, str)
                else server.command
            )
            found[name] = await exits.enter_async_context(mcp_tools(server.url or [*command, *server.args], server.env))
        else:
            found[name] = [hooks.tool(name)]
    tools = {stage: [tool for name in dict.fromkeys(names) for tool in found[name]] for stage, names in wanted.items()}
    for stage, offered in tools.items():
        names = [tool.name for tool in offered]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"Two tools of the {stage} stage are named {twice}. Rename or remove one.")
    return tools

"""The arguments of one run."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from sci_etl.urls import without_credentials


@dataclass(frozen=True)
class Options:
    """The options of `sci-etl run`. What is left unset comes from the environment, the config, or the defaults."""

    papers: Sequence[str | Path] = ()
    prompts: str | Path | None = None
    out: str | Path | None = None
    config: str | Path | None = None
    model: str | None = None
    base_url: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    cache: str | Path | None = None
    no_cache: bool = False
    refresh: bool = False
    offline: bool = False
    variant: str | None = None
    ttl: float | None = None
    limit: int | None = None
    screen_only: bool = False
    dry_run: bool = False
    max_cost: float | None = None
    max_requests: int | None = None
    batch: bool = False
    cluster: str | None = None
    repeats_last: bool = field(default=False, repr=False)
    """These are the options of a run that did not finish."""

    def given(self) -> dict[str, Any]:
        """The options that are set, as JSON values."""
        values = {option.name: getattr(self, option.name) for option in fields(self) if option.repr}
        values["papers"] = [str(path) for path in self.papers] or None
        return {
            name: str(value) if isinstance(value, Path) else value
            for name, value in values.items()
            if value is not None and value is not False
        }

    def shareable(self) -> dict[str, Any]:
        """The same, as they may be stored and shown."""
        return {
            name: without_credentials(value) if isinstance(value, str) and "://" in value else value
            for name, value in self.given().items()
        }

    def command_line(self) -> str:
        values = self.shareable()
        words = ["sci-etl", "run", *values.pop("papers", ())]
        for name, value in values.items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return shlex.join(words)

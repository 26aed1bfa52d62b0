"""The config file, with the environment's and the caller's settings laid over it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from .errors import UsageError
from .llm.client import DEFAULT_RETRIES, DEFAULT_TIMEOUT_SECONDS
from .project import Project, read_text
from .settings_file import parse_settings

MAX_CONFIG_BYTES = 2**20
FROM_ENVIRONMENT = (
    *("model", "base_url", "concurrency", "timeout", "retries", "max_cost", "max_requests"),
    *("prompts", "out", "variant", "cache", "ttl"),
)
"""Each is read from `SCI_ETL_` and its name in capitals."""

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class CacheSettings(_Section):
    enabled: bool = True
    ttl: Amount | None = None
    location: str | None = None


class PriceSettings(_Section):
    input: Amount
    output: Amount


class ServerSettings(_Section):
    command: list[str] | str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        return self


class StageTools(_Section):
    relevance: list[str] = []
    eligibility: list[str] = []
    extraction: list[str] = []


class Settings(_Section):
    model: str | None = None
    base_url: str | None = None
    temperature: Annotated[Amount, Field(le=2)] | None = None
    options: dict[str, Any] = {}
    concurrency: Annotated[int, Field(ge=1, le=4096)] | None = None
    timeout: Annotated[float, Field(gt=0, le=86400)] = DEFAULT_TIMEOUT_SECONDS
    retries: Annotated[int, Field(ge=0, le=100)] = DEFAULT_RETRIES
    max_cost: Amount | None = None
    max_requests: Annotated[int, Field(ge=0)] | None = None
    prices: dict[str, PriceSettings] = {}
    chunk_chars: Annotated[int, Field(ge=200)] | None = None
    prompts: str = "prompts"
    out: str = "results"
    cache: CacheSettings = Field(default_factory=CacheSettings.model_construct)
    variant: str = ""
    hooks: str | None = None
    mcp_servers: dict[str, ServerSettings] = {}
    tools: StageTools = Field(default_factory=StageTools.model_construct)

    @model_validator(mode="after")
    def _options_leave_the_question_alone(self) -> Self:
        if taken := self.options.keys() & {"model", "messages", "tools", "response_format", "stream", "temperature"}:
            raise ValueError(f"`options` can't set `{min(taken)}`. Remove it from there")
        return self


def read_config(project: Project, given: str | Path | None) -> dict[str, Any]:
    """Return what the config file sets. Its paths count from its own folder."""
    file = project.config_file(given)
    if file is None:
        return {}
    if file.stat().st_size > MAX_CONFIG_BYTES:
        raise UsageError(f"{file} is over 1 MB, so it is not a config file. Check the path.")
    values = parse_settings(read_text(file), Settings, str(file)).model_dump(exclude_unset=True)
    if file.parent != project.folder:
        for section, name in (
            (values, "prompts"),
            (values, "out"),
            (values, "hooks"),
            (values.get("cache"), "location"),
        ):
            if section and "://" not in section.get(name, "://"):
                section[name] = str(file.parent.absolute() / Path(section[name]).expanduser())
    return values


def overrides(project: Project, flags: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
    """Return (where it was set, value) for each setting that a flag or a variable sets."""
    found = {}
    for name in FROM_ENVIRONMENT:
        variable = f"SCI_ETL_{name.upper()}"
        if (value := flags.get(name)) is not None:
            found[name] = (f"--{name.replace('_', '-')}", str(value) if isinstance(value, Path) else value)
        elif variable in project.env:
            found[name] = (variable, project.env[variable])
    return found


def load_settings(project: Project, flags: Mapping[str, Any], config: Mapping[str, Any] | None = None) -> Settings:
    values = dict(read_config(project, flags.get("config")) if config is None else config)
    cache = values["cache"] = dict(values.get("cache", {}))
    given = overrides(project, flags)
    for name, (_, value) in given.items():
        section, key = (cache, name.replace("cache", "location")) if name in ("cache", "ttl") else (values, name)
        section[key] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        source, _ = given[str(first["loc"][-1]).replace("location", "cache")]
        raise UsageError(f"{source}: {first['msg'].replace('Input should', 'the value must')}.") from None

"""What the project's last run was, so that the next can go on from it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, Literal

from sci_etl.errors import UsageError
from sci_etl.llm.providers import find_provider
from sci_etl.project import Project
from sci_etl.settings import read_config
from sci_etl.urls import without_credentials

from .options import Options
from .plan import Plan
from .state import load_state, save_state

Ending = Literal["cut short", "pending", "done"]


class LastRun:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = project.state / "last-run"
        self._before = load_state(self._path)
        self._now: dict[str, Any] = {}

    @property
    def was_cut_short(self) -> bool:
        return self._before.get("ending") == "cut short"

    def model(self) -> tuple[str | None, str | None]:
        """The project's last model, and its base URL."""
        return self._before.get("model"), self._before.get("base_url")

    def unfinished(self) -> Options | None:
        """Return the options to repeat, if the last run did not finish."""
        if self._before.get("ending", "done") == "done":
            return None
        options = dict(self._before["options"])
        config = read_config(self._project, options.get("config"))
        for name, digest in _digests(config).items():
            if digest != self._before["config"].get(name):
                options.pop(name, None)
                if name == "model" and find_provider(config["model"].partition("/")[0]):
                    options.pop("base_url", None)
        for name in options.keys() & self._before["had_credentials"]:
            variable = f"SCI_ETL_{name.upper()}"
            if without_credentials(self._project.env.get(variable, "")) != options.pop(name):
                raise UsageError(
                    f"The last run did not finish, and its --{name.replace('_', '-')} held credentials, which are "
                    f"never stored. Type that command again, or put the URL in {variable}."
                )
        return Options(**options, repeats_last=True)

    def left_spending(self, options: Options) -> bool:
        """Whether a cap must count what the last run spent."""
        return self._before.get("capped", False) and self._continues(options)

    def _continues(self, options: Options) -> bool:
        """Whether this is the same command again, after a kill or Ctrl-C."""
        mine, earlier = _repeatable(options), self._before.get("options", {})
        same = all(mine.get(name) == earlier.get(name) for name in ("refresh", "max_cost", "max_requests", "papers"))
        return same and self.was_cut_short

    def refresh_before(self, options: Options) -> datetime:
        if (options.repeats_last or self._continues(options)) and (earlier := self._before.get("refresh_before")):
            return datetime.fromisoformat(earlier)
        return datetime.now(UTC)

    def begin(self, plan: Plan, refresh_before: datetime | None) -> None:
        options, settings = plan.options, plan.settings
        stored = _repeatable(options)
        self._now = {
            "ending": "cut short",
            "options": stored,
            "had_credentials": [name for name, value in options.given().items() if stored.get(name, value) != value],
            "config": _digests(plan.config),
            "model": plan.model,
            "base_url": plan.base_url and without_credentials(plan.base_url),
            "capped": settings.max_cost is not None or settings.max_requests is not None,
            "refresh_before": refresh_before,
        }
        save_state(self._path, self._now)

    def withdraw(self) -> None:
        """Take `begin` back, for a run that could not start."""
        save_state(self._path, self._before)

    def end(self, ending: Ending, *, model_worked: bool) -> None:
        if not model_worked and self._before.get("model"):
            self._now["model"], self._now["base_url"] = self.model()
        save_state(self._path, {**self._now, "ending": ending})


def _repeatable(options: Options) -> dict[str, Any]:
    return {name: value for name, value in options.shareable().items() if name != "offline"}


def _digests(config: Mapping[str, Any]) -> dict[str, str]:
    """Digests of the config's values under their flags' names, to tell later which of them were edited."""
    cache = config.get("cache", {})
    values = {**config, "cache": cache.get("location"), "ttl": cache.get("ttl"), "no_cache": cache.get("enabled")}
    return {
        name: sha256(without_credentials(str(value)).encode()).hexdigest()[:16]
        for name, value in values.items()
        if value is not None and name in Options.__annotations__
    }

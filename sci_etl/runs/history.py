"""What earlier runs asked about each paper: why a request missed, and which answers are still in use."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from sci_etl.cache.inspection import SHORT_KEY
from sci_etl.errors import UsageError
from sci_etl.llm.client import Request

from .state import load_state, save_state

Signature = Mapping[str, str]
"""A digest for each of a stage's `model`, `fields`, `prompt` and `settings`."""

_COMPLETE, _SINCE = "asked-complete", "asked-since"


class RunHistory:
    """Stored as {stage: [{"signature": ..., "papers": {paper: its short keys, joined}}]}, newest first."""

    def __init__(self, folder: Path) -> None:
        self.signatures: dict[str, Signature] = {}
        self.asked: dict[str, dict[str, str]] = {}
        self._folder = folder

    def record(self, request: Request, key: str) -> None:
        papers = self.asked.setdefault(request.stage, {})
        papers[request.paper] = papers.get(request.paper, "") + key[:SHORT_KEY]

    def why_missed(self, request: Request, key: str) -> str:
        now = self.signatures[request.stage]
        for state in self._earlier:
            for group in state.get(request.stage, ()):
                if keys := group["papers"].get(request.paper):
                    if key[:SHORT_KEY] in keys:
                        return "not stored"
                    changed = (name for name in now if now[name] != group["signature"].get(name))
                    return f"changed {next(changed, 'paper')}"
        return "new paper"

    def excerpt(self, papers: Collection[str]) -> "RunHistory":
        """Return a history that knows these papers alone, small enough to send to a worker."""
        part = RunHistory(self._folder)
        part._earlier = [
            {
                stage: [{**g, "papers": {p: g["papers"][p] for p in papers if p in g["papers"]}} for g in groups]
                for stage, groups in state.items()
            }
            for state in self._earlier
        ]
        return part

    def absorb(self, asked: Mapping[str, Mapping[str, str]]) -> None:
        for stage, papers in asked.items():
            self.asked.setdefault(stage, {}).update(papers)

    def save(self, *, complete: bool) -> None:
        state = {} if complete else dict(self._earlier[0])
        for stage, papers in self.asked.items():
            older = [
                {**group, "papers": {paper: keys for paper, keys in group["papers"].items() if paper not in papers}}
                for group in state.get(stage, ())
            ]
            state[stage] = [{"signature": self.signatures[stage], "papers": papers}, *(g for g in older if g["papers"])]
        save_state(self._folder / (_COMPLETE if complete else _SINCE), state)
        if complete and (self._folder / _SINCE).exists():
            save_state(self._folder / _SINCE, {})

    @cached_property
    def _earlier(self) -> list[dict[str, Any]]:
        return [load_state(self._folder / name) for name in (_SINCE, _COMPLETE)]


def used_keys(folder: Path) -> set[str]:
    """The short keys that the last complete run asked for."""
    state = load_state(folder / _COMPLETE)
    if not state:
        raise UsageError(
            "No complete run is on record here, so nothing is known to be unused. Run `sci-etl run` first."
        )
    return set(_short_keys(state))


def keys_of(folder: Path, paper: str) -> frozenset[str]:
    return frozenset(key for name in (_SINCE, _COMPLETE) for key in _short_keys(load_state(folder / name), paper))


def _short_keys(state: dict[str, Any], only_paper: str | None = None) -> Iterator[str]:
    for groups in state.values():
        for group in groups:
            for paper, keys in group["papers"].items():
                if only_paper in (None, paper):
                    yield from (keys[start : start + SHORT_KEY] for start in range(0, len(keys), SHORT_KEY))


def forget_history(folder: Path) -> None:
    for name in (_COMPLETE, _SINCE):
        (folder / name).unlink(missing_ok=True)

"""The caching client."""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from sci_etl.errors import UsageError
from sci_etl.llm.chat import writable
from sci_etl.llm.client import Answer, Client, Request, Usage, Wrapper
from sci_etl.llm.errors import DeferredError, RejectedError, TooLongError, UnansweredError

from .backends.base import Backend, open_backend
from .counters import MISS_PREFIX, Stats
from .entry import Entry, Kind
from .key import cache_key
from .safety import recordable, why_unsafe
from .sharing import SharedCall
from .store import Store
from .telemetry import is_tracing, traced


class History(Protocol):
    """Knows what earlier runs asked."""

    def record(self, request: Request, key: str) -> None: ...
    def why_missed(self, request: Request, key: str) -> str: ...


class CachedClient(Wrapper):
    """Answers from the cache where it can, and stores each new answer that passes its check and is safe to reuse.

    `cache` is a backend, or a folder or URL to open. Answers older than `ttl` seconds are misses. Each `variant`
    has its own answers. With `refresh`, answers stored before now (or before the time given) are asked for again.
    """

    def __init__(
        self,
        client: Client,
        cache: Backend | Store | str | Path,
        *,
        variant: str = "",
        ttl: float | None = None,
        refresh: bool | datetime = False,
        history: History | None = None,
    ) -> None:
        if not isinstance(getattr(client, "model", None), str):
            raise UsageError("A client needs a `model` attribute, or one model's answers would be given for another's.")
        super().__init__(client)
        self.variant, self.ttl = variant, ttl
        self._refresh_before = datetime.now(UTC) if refresh is True else refresh or None
        self._history = history
        self._opened = None
        if isinstance(cache, str | Path):
            cache = self._opened = open_backend(cache)
        self._store = cache if isinstance(cache, Store) else Store(cache)
        self._calls: dict[str, SharedCall[Answer]] = {}
        weakref.finalize(self, self._store.flush)

    @property
    def stats(self) -> Stats:
        """What this client has counted."""
        self._store.flush()
        return self._store.stats(self.ttl)

    def key(self, request: Request) -> str:
        return cache_key(self, request, self.variant)

    async def complete(self, request: Request) -> Answer:
        if is_tracing():
            return await traced(self._complete(request), request, self.model)
        return await self._complete(request)

    async def invalidate(self, request: Request, reason: str = "invalidated by the caller") -> None:
        """Drop the stored answer to a request, so that it is asked again."""
        key = self.key(request)
        entry = self._store.read("answer", key)
        self._store.delete("answer", key)
        self._record_rejections(request, key, [(reason, entry.text if entry else "")])

    async def aclose(self) -> None:
        """Save the counters, and close the backend if this client opened it. The wrapped client stays open."""
        self._store.finish()
        if self._opened:
            self._opened.close()

    async def _complete(self, request: Request) -> Answer:
        key = self.key(request)
        if self._history:
            self._history.record(request, key)
        entry = self._store.read("answer", key)
        why = entry and self._why_stale(entry)
        if entry and not why:
            try:
                answer = _replay(entry, request)
            except RejectedError as error:
                self._store.delete("answer", key)
                self._record_rejections(request, key, [(str(error), entry.text)])
                why = "rejected before"
            else:
                self._store.lookup(request.stage, key, "hits", entry)
                return answer
        if request.splittable and (split := self._store.read("split", key)) and not self._why_stale(split):
            self._store.lookup(request.stage, key, "hits")
            raise TooLongError(split.reason)
        if (call := self._calls.get(key)) and not call.finished:
            return await self._share(call, request, key)
        self._store.lookup(request.stage, key, MISS_PREFIX + (why or self._why_missed(request, key)))
        call = self._calls[key] = SharedCall(self._ask(request, key, replace=entry is not None))
        return await self._wait(call, key)

    def _why_stale(self, entry: Entry) -> str:
        if self._refresh_before and entry.cached_at < self._refresh_before:
            return "refresh"
        return "expired" if self.ttl is not None and entry.age >= self.ttl else ""

    def _why_missed(self, request: Request, key: str) -> str:
        if self._store.full:
            if self._store.read("withheld", key):
                return "withheld before"
            if self._store.read("rejection", f"{key}/0"):
                return "rejected before"
        return self._history.why_missed(request, key) if self._history else "not stored"

    async def _wait(self, call: SharedCall[Answer], key: str) -> Answer:
        try:
            return await call.wait()
        finally:
            if not call.waiters and self._calls.get(key) is call:
                del self._calls[key]

    async def _share(self, call: SharedCall[Answer], request: Request, key: str) -> Answer:
        try:
            answer = await self._wait(call, key)
            value = request.check(answer.text) if request.check else None
        except UnansweredError:
            self._store.lookup(request.stage, key, MISS_PREFIX + self._why_missed(request, key))
            raise
        self._store.lookup(request.stage, key, "hits", self._entry("answer", request, key, usage=answer.usage))
        return replace(answer, value=value, usage=Usage(), from_cache=True)

    async def _ask(self, request: Request, key: str, *, replace: bool) -> Answer:
        answer = None
        try:
            answer = await self.inner.complete(request)
            if not answer.tool_calls and not answer.text.strip():
                raise RejectedError("the answer was empty")
            if request.check and answer.value is None and not answer.tool_calls:
                answer.value = request.check(answer.text)
        except UnansweredError as error:
            self._note_failure(request, key, error, answer.text if answer else "", replace=replace)
            raise
        answer.key = key
        self._record_rejections(request, key, answer.rejected, repaired=True)
        return self._keep(request, answer, replace=replace)

    def _note_failure(self, request: Request, key: str, error: UnansweredError, text: str, *, replace: bool) -> None:
        if isinstance(error, TooLongError) and request.splittable:
            self._store.write(self._entry("split", request, key, reason=recordable(str(error))))
            if replace:  # The parts' answers take the old one's place.
                self._store.delete("answer", key)
        if error.rejected and not isinstance(error, DeferredError):
            self._record_rejections(request, key, error.rejected)
        elif isinstance(error, RejectedError):
            self._record_rejections(request, key, [(str(error), text)])

    def _keep(self, request: Request, answer: Answer, *, replace: bool) -> Answer:
        store = self._store
        entry = self._entry("answer", request, answer.key, answer.text, usage=answer.usage)
        entry.sent = dict(answer.sent) if answer.sent else None
        if unsafe := why_unsafe(request, answer):
            answer.withheld = unsafe
            store.withhold(entry, unsafe)
            if replace:  # Or the next run would go back to the old answer.
                store.delete("answer", entry.key)
            return answer
        stored = store.write(entry, replace=replace)
        store.flush()
        if stored is not None and stored is not entry:
            # Another process was first. Its answer is the one that later runs will see, so this run uses it too.
            try:
                return _replay(stored, request, answer.usage)
            except RejectedError:
                stored = store.write(entry)
        answer.cached_at = stored.cached_at if stored else None
        return answer

    def _record_rejections(
        self, request: Request, key: str, rejected: Sequence[tuple[str, str]], *, repaired: bool = False
    ) -> None:
        # Number 0 is the rejection that left a request unanswered.
        for number, (reason, text) in enumerate(reversed(rejected), start=repaired):
            self._store.count(request.stage, "invalidations")
            if self._store.full:
                note = self._entry("rejection", request, f"{key}/{number}", recordable(text), recordable(reason))
                self._store.write(note)

    def _entry(
        self, kind: Kind, request: Request, key: str, text: str = "", reason: str = "", usage: Usage | None = None
    ) -> Entry:
        entry = Entry(key, writable(text), datetime.now(UTC), self.model, kind, request.stage, request.paper, reason)
        if usage:
            entry.input_tokens, entry.output_tokens, entry.cost = usage.input_tokens, usage.output_tokens, usage.cost
        return entry


def _replay(entry: Entry, request: Request, usage: Usage | None = None) -> Answer:
    value = request.check(entry.text) if request.check else None
    return Answer(
        entry.text,
        usage or Usage(),
        value,
        entry.sent,
        from_cache=usage is None,
        cached_at=entry.cached_at,
        key=entry.key,
    )

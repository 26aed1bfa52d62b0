"""Entries and counters on a backend whose faults never reach the caller."""

import asyncio
import dataclasses
import logging
from collections import Counter
from collections.abc import Callable
from time import monotonic
from typing import Literal, TypeVar

from .backends.base import Backend, CorruptCacheError, FullBackend
from .counters import ALL_TIME, NANO, Counts, Stats, counter_names
from .entry import DamagedEntryError, Entry, Kind, NewerFormatError, slot_of

T = TypeVar("T")
Operation = Literal["get", "set", "delete"]

logger = logging.getLogger("sci_etl.cache")

FLUSH_SECONDS = 0.1
SLOW_FAULT_SECONDS = 0.2
REST_FACTOR = 20
"""After a slow fault the backend is left alone for this many times as long, so timeouts cost a twentieth at most."""
MOST_UNSAVED = 100_000

_CONSEQUENCE = {
    "get": "The model is asked instead.",
    "set": "Answers are still used, but are not being saved.",
    "delete": "The entry will be overwritten instead.",
}


class Store:
    """The clients of one run share a store. `run` names the run in the stored counters: digits, in order of time."""

    def __init__(self, backend: Backend, *, run: str = "", read_only: bool = False) -> None:
        self.backend = backend
        self.full = backend if isinstance(backend, FullBackend) else None
        self.counts: Counts = Counter()
        self.unsaved: dict[str, Entry] = {}
        """Answers that the backend failed to take. They are written as soon as it takes another."""
        self.run, self._read_only = run, read_only
        self._flushed: Counts = Counter()
        self._flush_due = 0.0
        self._resting_until = {"get": 0.0, "set": 0.0, "delete": 0.0}
        self._warned: set[tuple[str, type]] = set()
        self._damaged: set[str] = set()
        self._seen: set[str] = set()
        self._checked = self._recovered = False

    def read(self, kind: Kind, key: str) -> Entry | None:
        slot = slot_of(kind, key)
        return self.unsaved.get(slot) or self._attempt("get", self._read, slot)

    def write(self, entry: Entry, *, replace: bool = True) -> Entry | None:
        """Return the entry that the key now holds, which without `replace` may be an earlier one. None on a fault."""
        if self._read_only:
            return None
        stored = self._attempt("set", self._write, entry, replace)
        if stored is None and entry.kind == "answer" and len(self.unsaved) < MOST_UNSAVED:
            self.unsaved[entry.slot] = entry
        elif stored and self.unsaved:
            self._attempt("set", self._save_backlog)
        return stored

    def withhold(self, entry: Entry, reason: str) -> None:
        """Note that an answer was used and not stored. The note holds none of its text."""
        self.count(entry.stage, "withheld")
        if self.full:
            self.write(dataclasses.replace(entry, kind="withheld", text="", reason=reason))

    def delete(self, kind: Kind, key: str) -> None:
        self.unsaved.pop(slot_of(kind, key), None)
        if not self._read_only:
            self._attempt("delete", lambda: self.backend.delete(slot_of(kind, key)))

    def lookup(self, stage: str, key: str, outcome: str, saved: Entry | None = None) -> None:
        """Count one hit or miss, and what a hit saved."""
        self.count(stage, outcome)
        if saved:
            self.counts[stage, "tokens_saved"] += saved.input_tokens + saved.output_tokens
            if saved.cost is not None:
                self.counts[stage, "cost_saved"] += round(saved.cost * NANO)

    def count(self, stage: str, name: str, amount: int = 1) -> None:
        self.counts[stage, name] += amount
        if (now := monotonic()) >= self._flush_due:
            self._flush_due = now + FLUSH_SECONDS
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self.flush)

    def flush(self) -> None:
        """Add what was counted since the last flush to the backend's counters."""
        if self.full and not self._read_only and self.counts != self._flushed:
            self._attempt("set", self._flush, self.full, counted=False)

    def absorb(self, counts: Counts) -> None:
        """Take in what another process counted for this run, and has flushed itself."""
        self.counts.update(counts)
        self._flushed.update(counts)

    def begin_run(self) -> None:
        """Drop earlier runs' own counters, so that this run is the last."""

        def begin(backend: FullBackend) -> None:
            backend.drop_counts([name for name in backend.counts() if name.partition("/")[0] < self.run])

        if self.full and not self._read_only:
            self._attempt("set", begin, self.full)

    def finish(self) -> None:
        """Give a backend that has failed one more chance to take what is unsaved."""
        if self.unsaved:
            self._resting_until["set"] = 0.0
            self._attempt("set", self._save_backlog, counted=False)
        self.flush()

    def stats(self, ttl: float | None = None) -> Stats:
        entries = self._attempt("get", self.full.count, counted=False) if self.full else None
        stats = Stats.of(self.counts)
        stats.entries, stats.ttl_seconds = entries, ttl
        return stats

    def _read(self, slot: str) -> Entry | None:
        stored = self.backend.get(slot)
        try:
            return None if stored is None else Entry.decode(slot, stored)
        except (DamagedEntryError, TypeError):
            self._damaged.add(slot)
            if self.full and not self._checked:
                self._checked = True
                self.full.check()
            raise

    def _write(self, entry: Entry, replace: bool) -> Entry:
        slot = entry.slot
        if replace or slot in self._damaged:
            self.backend.set(slot, entry.encode())
            self._damaged.discard(slot)
        elif not (self.full and self.full.add_many({slot: entry.encode()})):
            if earlier := self._attempt("get", self._read, slot, counted=False):
                return earlier
            self.backend.set(slot, entry.encode())
        if entry.kind == "answer":
            self.counts[entry.stage, "stores"] += 1
        return entry

    def _save_backlog(self) -> None:
        for slot, entry in list(self.unsaved.items()):
            self._write(entry, replace=True)
            del self.unsaved[slot]

    def _flush(self, backend: FullBackend) -> None:
        counts = self.counts.copy()
        backend.add_counts(counter_names(counts - self._flushed, ALL_TIME, self.run))
        self._flushed = counts

    def _attempt(self, operation: Operation, call: Callable[..., T], *args: object, counted: bool = True) -> T | None:
        started = monotonic()
        if started >= self._resting_until[operation]:
            try:
                return call(*args)
            except NewerFormatError:
                raise
            except Exception as error:
                self._report(operation, error, monotonic() - started)
                if isinstance(error, CorruptCacheError) and not (self._read_only or self._recovered):
                    # What was saved from the old store may hold the answer.
                    self._recovered = True
                    self.counts["", "faults"] += 1
                    return self._attempt(operation, call, *args, counted=counted)
        if counted:
            self.counts["", "faults"] += 1
        return None

    def _report(self, operation: Operation, error: Exception, seconds: float) -> None:
        if seconds > SLOW_FAULT_SECONDS and not isinstance(error, CorruptCacheError):
            for resting in self._resting_until if operation == "get" else ("set", "delete"):
                self._resting_until[resting] = monotonic() + seconds * REST_FACTOR
        level = logging.DEBUG if (operation, type(error)) in self._warned else logging.WARNING
        self._warned.add((operation, type(error)))
        place = self.full.location if self.full else type(self.backend).__name__
        cause = str(error).rstrip(".") or type(error).__name__
        after = "Caching goes on." if isinstance(error, CorruptCacheError) else _CONSEQUENCE[operation]
        logger.log(level, "LLM cache %s failed: %s: %s. %s", operation, place, cause, after)


class ForecastStore(Store):
    """For a dry run. A key that misses a second time is a hit, as it will be when the first is answered."""

    def lookup(self, stage: str, key: str, outcome: str, saved: Entry | None = None) -> None:
        super().lookup(stage, key, "hits" if key in self._seen else outcome, saved)
        self._seen.add(key)


class BatchStore(Store):
    """Counts each key's first lookup alone, since a batch run comes back to a request until it is answered."""

    def lookup(self, stage: str, key: str, outcome: str, saved: Entry | None = None) -> None:
        if key not in self._seen:
            super().lookup(stage, key, outcome, saved)
        self._seen.add(key)

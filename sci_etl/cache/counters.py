"""What the cache has done, for one client or run, and for all time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from .backends.base import FullBackend

ALL_TIME = "all"
MISS_PREFIX = "missed:"
NANO = 1e9
"""Money is counted in billionths of a dollar, so that every counter is a whole number."""

Counts = Counter[tuple[str, str]]
"""Amounts by (stage, name)."""


@dataclass
class Stats:
    hits: int = 0
    misses: int = 0
    total_lookups: int = 0
    hit_rate: float = 0.0
    stores: int = 0
    invalidations: int = 0
    evictions: int = 0
    withheld: int = 0
    faults: int = 0
    entries: int | None = None
    ttl_seconds: float | None = None
    tokens_saved: int = 0
    cost_saved: float | None = None
    miss_reasons: dict[str, int] = field(default_factory=dict)
    stages: dict[str, "Stats"] = field(default_factory=dict)

    @classmethod
    def of(cls, counts: Counts) -> "Stats":
        stats = cls._sum(counts.items())
        for stage in sorted({stage for stage, _ in counts if stage}, reverse=True):
            stats.stages[stage] = cls._sum(item for item in counts.items() if item[0][0] == stage)
        return stats

    @classmethod
    def _sum(cls, items: Iterable[tuple[tuple[str, str], int]]) -> "Stats":
        total: Counter[str] = Counter()
        for (_, name), amount in items:
            total[name] += amount
        reasons = {name.removeprefix(MISS_PREFIX): n for name, n in total.most_common() if name.startswith(MISS_PREFIX)}
        hits, misses = total["hits"], sum(reasons.values())
        return cls(
            hits=hits,
            misses=misses,
            total_lookups=hits + misses,
            hit_rate=hits / (hits + misses) if hits else 0.0,
            stores=total["stores"],
            invalidations=total["invalidations"],
            evictions=total["evictions"],
            withheld=total["withheld"],
            faults=total["faults"],
            tokens_saved=total["tokens_saved"],
            cost_saved=total["cost_saved"] / NANO if "cost_saved" in total else None,
            miss_reasons=reasons,
        )

    def as_dict(self) -> dict[str, Any]:
        whole = asdict(self)
        for stage in whole["stages"].values():
            del stage["entries"], stage["ttl_seconds"], stage["stages"]
        return whole


def counter_names(counts: Counts, *scopes: str) -> dict[str, int]:
    """Name each count as it is stored: once for all time, and once for its run."""
    return {f"{scope}/{name}/{stage}": n for (stage, name), n in counts.items() for scope in scopes if scope}


def by_scope(stored: Mapping[str, int]) -> dict[str, Counts]:
    scopes: dict[str, Counts] = {}
    for full_name, amount in stored.items():
        scope, _, rest = full_name.partition("/")
        name, _, stage = rest.partition("/")
        scopes.setdefault(scope, Counter())[stage, name] = amount
    return scopes


@dataclass
class StoredStats:
    location: str
    size_bytes: int
    all_time: Stats
    last_run: Stats | None

    def as_dict(self) -> dict[str, Any]:
        last_run = self.last_run and self.last_run.as_dict()
        return {
            **self.all_time.as_dict(),
            "last_run": last_run,
            "size_bytes": self.size_bytes,
            "location": self.location,
        }


def read_stats(backend: FullBackend, ttl: float | None = None) -> StoredStats:
    """The counters that every process has added to this cache."""
    scopes = by_scope(backend.counts())
    all_time = Stats.of(scopes.pop(ALL_TIME, Counter()))
    all_time.entries, all_time.ttl_seconds = backend.count(), ttl
    last_run = Stats.of(scopes[max(scopes)]) if scopes else None
    return StoredStats(backend.location, backend.size(), all_time, last_run)

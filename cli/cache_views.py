"""How the cache's contents are shown."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .console import inert, say
from .wording import counted, dollars, duration, percent, reasons, size

if TYPE_CHECKING:
    from sci_etl.cache.counters import Stats, StoredStats
    from sci_etl.cache.entry import Entry

BAR_WIDTH = 10


def show_stats(stored: StoredStats) -> None:
    total, last = stored.all_time, stored.last_run
    expiry = "never expire" if total.ttl_seconds is None else f"expire after {duration(total.ttl_seconds)}"
    print(
        inert(
            f"{counted(total.entries or 0, 'answer')} in {stored.location} ({size(stored.size_bytes)}); they {expiry}."
        )
    )
    if not total.total_lookups:
        print("No run has used this cache yet. Start one with `sci-etl run`.")
        return
    print(f"\n{'':<14}{'Hit rate':<{BAR_WIDTH + 7}}{'Hits':>11}{'Misses':>11}{'Tokens saved':>15}{'Money saved':>12}")
    for name, stats in (("Last run", last), ("All time", total)):
        if stats:
            print(_rates(name, stats))
            print(*(_rates(f"  {stage}", part) for stage, part in stats.stages.items()), sep="\n")
    if last and last.misses:
        print("\nWhy the last run missed")
        for stage, part in last.stages.items():
            if part.misses:
                print(inert(f"  {stage:<12}{reasons(part.miss_reasons)}"))
    print(
        f"\nAll time: {total.stores:,} stored, {total.invalidations:,} rejected, {total.withheld:,} withheld, "
        f"{total.evictions:,} removed, {counted(total.faults, 'fault')}."
    )
    if total.invalidations:
        print("`sci-etl cache list --rejected` gives the reasons for rejections.")


def _rates(name: str, stats: Stats) -> str:
    filled = round(stats.hit_rate * BAR_WIDTH)
    full, empty = "█░" if sys.stdout.encoding.lower().startswith("utf") else "#."
    rate = f"{full * filled}{empty * (BAR_WIDTH - filled)} {percent(stats.hits, stats.total_lookups):>4}"
    saved = "-" if stats.cost_saved is None else dollars(stats.cost_saved).replace("under ", "<")
    return inert(f"{name:<14}{rate}  {stats.hits:>11,}{stats.misses:>11,}{stats.tokens_saved:>15,}{saved:>12}")


def describe(entry: Entry) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in entry.__slots__} | {"key": entry.key.partition("/")[0]}


def show_entries(entries: Iterable[Entry]) -> int:
    """Print a line for each entry, and return how many there were."""
    shown = 0
    for shown, entry in enumerate(entries, 1):
        if shown == 1:
            print(f"{'Key':<14}{'Stored (UTC)':<18}{'Stage':<13}Paper, and {'reason' if entry.reason else 'model'}")
        stored = entry.cached_at.isoformat(" ")[:16]
        line = f"{entry.key[:12]}  {stored}  {entry.stage:<13}{entry.paper}  {entry.reason or entry.model}"
        sys.stdout.write(f"{line if line.isprintable() else inert(line)}\n")
    if not shown:
        say("There are no such entries.")
    return shown


def show_entry(entry: Entry) -> None:
    fields = describe(entry)
    text = fields.pop("text")
    print(
        inert(
            "".join(f"{name:<15}{value}\n" for name, value in fields.items() if value not in (None, "")) + f"\n{text}"
        )
    )

"""A paper's rows without repeats, or merged into one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .fields import Field
from .findings import Row

MAX_CONFLICTS_SHOWN = 5


def distinct(rows: list[Row]) -> list[Row]:
    """Keep one of each set of identical rows, in the place of the first: a verified one with the fewest flags."""
    if len(rows) < 2:
        return rows
    best: dict[frozenset[tuple[str, Any, bool]], Row] = {}
    for row in rows:
        key = frozenset([(name, value, value is True) for name, value in row.values.items() if value is not None])
        kept = best.setdefault(key, row)
        if kept is not row and (bool(row.problem), len(row.flags)) < (bool(kept.problem), len(kept.flags)):
            best[key] = row
    return list(best.values())


def merge(rows: list[Row], fields: Mapping[str, Field]) -> list[Row]:
    """Return one row with each field's first verified value, and then the rows that were not verified."""
    rows = distinct([row for row in rows if any(value is not None for value in row.values.values())])
    parts = [row for row in rows if not row.problem]
    return ([_merged(parts, fields)] if parts else []) + [row for row in rows if row.problem]


def _merged(parts: list[Row], fields: Mapping[str, Field]) -> Row:
    values: dict[str, Any] = {}
    flags: list[str] = []
    quoted: set[int] = set()
    for name in fields or dict.fromkeys(name for part in parts for name in part.values):
        givers: dict[str, int] = {}
        for position, part in enumerate(parts):
            if part.values.get(name) is not None:
                givers.setdefault(str(part.values[name]).casefold(), position)
        shown = list(givers.values())[:MAX_CONFLICTS_SHOWN]
        quoted.update(shown)
        values[name] = parts[shown[0]].values[name] if shown else None
        if shown:
            flags += [flag for flag in parts[shown[0]].flags if flag.startswith(f"{name}: ")]
        if len(shown) > 1:
            rivals = [str(parts[position].values[name]) for position in shown] + ["…"] * (len(givers) > len(shown))
            flags.append(f"{name}: conflict ({' or '.join(rivals)})")
    sources = [parts[position] for position in sorted(quoted)]
    missing = [name for name, field in fields.items() if field.required and values[name] is None]
    return replace(
        sources[0],
        values=values,
        quote=" … ".join(dict.fromkeys(source.quote for source in sources)),
        flags=flags,
        problem="; ".join(f"{name} is required but missing" for name in missing),
        printed=list(dict.fromkeys(text for source in sources for text in source.printed)),
        from_cache=all(source.from_cache for source in sources),
    )

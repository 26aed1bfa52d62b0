"""The data files of a results folder. Each is streamed, one outcome at a time."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from .cells import text_cell, to_json, value_cell
from .outcome import Outcome

PAPER_COLUMNS = (
    *("paper", "title", "doi", "status", "reason", "excluded_at", "read", "entities"),
    *("flags", "unverified", "year", "duplicate_of", "decided", "text_digest"),
)
SOURCE_COLUMNS = ("quote", "page", "section", "flags")
OWN_COLUMNS = frozenset({"paper", *SOURCE_COLUMNS, "problem", "from_cache", "cached_at", "key"})
_DIGEST_CHARS = 16

Columns = Mapping[str, str]
"""The column of each key of the rows, in order."""


class Citation(Protocol):
    @property
    def authors(self) -> Sequence[str]: ...
    @property
    def journal(self) -> str: ...
    @property
    def abstract(self) -> str: ...


def name_columns(fields: Sequence[str], outcomes: Sequence[Outcome]) -> Columns:
    """Name a column for each field or, without fields, for each key in the order in which the rows bring them."""
    keys = dict.fromkeys(
        fields or (key for outcome in outcomes for row in (*outcome.rows, *outcome.unverified) for key in row.values)
    )
    columns = {}
    taken = set(keys)
    for key in keys:
        name = key
        if not key.strip() or key.strip().casefold() in OWN_COLUMNS:
            while name in taken:
                name = f"field_{name}"
            taken.add(name)
        columns[key] = name
    return columns


def write_papers(path: Path, outcomes: Sequence[Outcome]) -> None:
    lines = (
        (
            text_cell(outcome.paper),
            text_cell(outcome.title),
            text_cell(outcome.doi),
            outcome.status,
            text_cell(outcome.reason),
            outcome.excluded_at,
            outcome.read,
            len(outcome.rows),
            _flags(outcome.flags),
            len(outcome.unverified),
            outcome.year,
            text_cell(outcome.duplicate_of),
            "true" if outcome.decided else "",
            outcome.digest[:_DIGEST_CHARS],
        )
        for outcome in outcomes
    )
    _write_csv(path, PAPER_COLUMNS, lines)


def write_entities(path: Path, outcomes: Sequence[Outcome], columns: Columns, *, verified: bool) -> None:
    def lines() -> Iterator[list[object]]:
        for outcome in outcomes:
            for row in outcome.rows if verified else outcome.unverified:
                line = [
                    text_cell(outcome.paper),
                    *map(value_cell, map(row.values.get, columns)),
                    text_cell(row.quote),
                    row.page,
                    text_cell(row.section),
                    _flags(row.flags),
                ]
                yield line if verified else [*line, text_cell(row.problem)]

    header = ["paper", *columns.values(), *SOURCE_COLUMNS]
    _write_csv(path, header if verified else [*header, "problem"], lines())


def write_typed_entities(path: Path, outcomes: Sequence[Outcome], columns: Columns) -> None:
    with path.open("wb") as file:
        for outcome in outcomes:
            for row in outcome.rows:
                entity = {
                    "paper": outcome.paper,
                    **{name: row.values.get(key) for key, name in columns.items()},
                    "quote": row.quote,
                    "page": row.page,
                    "section": row.section,
                    "flags": list(row.flags),
                    "from_cache": row.from_cache,
                    "cached_at": row.cached_at,
                    "key": row.key,
                }
                file.write(to_json(entity) + b"\n")


def write_needs_full_text(path: Path, outcomes: Sequence[Outcome]) -> None:
    lines = (
        (text_cell(outcome.paper), text_cell(outcome.title), text_cell(outcome.doi), outcome.year)
        for outcome in outcomes
        if outcome.status == "included" and not outcome.has_full_text
    )
    _write_csv(path, ("paper", "title", "doi", "year"), lines)


def write_included(path: Path, outcomes: Sequence[Outcome], citations: Callable[[Outcome], Citation]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for outcome in outcomes:
            if outcome.status == "included":
                file.write(_ris_record(outcome, citations(outcome)))


def _ris_record(outcome: Outcome, citation: Citation) -> str:
    tags = [
        ("TI", outcome.title or outcome.paper),
        *(("AU", author) for author in citation.authors),
        ("PY", str(outcome.year or "")),
        ("T2", citation.journal),
        ("DO", outcome.doi),
        ("AB", citation.abstract),
        ("N1", f"sci-etl: {outcome.paper}"),
    ]
    # A line break in a value would start a new tag.
    body = "".join(f"{tag}  - {' '.join(value.splitlines())}\r\n" for tag, value in tags if value)
    return f"TY  - JOUR\r\n{body}ER  - \r\n\r\n"


def _flags(flags: Sequence[str]) -> str:
    return text_cell("; ".join(flags)) if flags else ""


def _write_csv(path: Path, header: Iterable[str], lines: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write("\ufeff")  # Without it, Excel takes the file for the system's code page.
        writer = csv.writer(file)
        writer.writerow(map(text_cell, header))
        writer.writerows(lines)

"""The data files of a results folder. Each is streamed, one outcome at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Protocol

from sci_etl.stages.findings import Row

from .cells import text_cell, to_json, value_cell
from .outcome import Outcome

PAPER_COLUMNS = (
    *("paper", "title", "doi", "status", "reason", "excluded_at", "read", "entities"),
    *("flags", "unverified", "year", "duplicate_of", "decided", "text_digest"),
)
SOURCE_COLUMNS = ("quote", "page", "section", "flags")
CACHE_COLUMNS = ("from_cache", "cached_at", "key")
OWN_COLUMNS = frozenset({"paper", *SOURCE_COLUMNS, "problem", *CACHE_COLUMNS})
WRITE_BUFFER = 2**18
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
        f"{text_cell(o.paper)},{text_cell(o.title)},{text_cell(o.doi)},{o.status},{text_cell(o.reason)},"
        f"{o.excluded_at},{o.read},{len(o.rows)},{text_cell('; '.join(o.flags))},{len(o.unverified)},{o.year or ''},"
        f"{text_cell(o.duplicate_of)},{'true' if o.decided else ''},{o.digest[:_DIGEST_CHARS]}\r\n"
        for o in outcomes
    )
    _write_csv(path, PAPER_COLUMNS, lines)


def write_entities(path: Path, outcomes: Sequence[Outcome], columns: Columns) -> None:
    lines = (f"{_row_cells(o.paper, row, columns)}\r\n" for o in outcomes for row in o.rows)
    _write_csv(path, ("paper", *columns.values(), *SOURCE_COLUMNS), lines)


def write_unverified(path: Path, outcomes: Sequence[Outcome], columns: Columns) -> None:
    lines = (
        f"{_row_cells(o.paper, row, columns)},{text_cell(row.problem)}\r\n" for o in outcomes for row in o.unverified
    )
    _write_csv(path, ("paper", *columns.values(), *SOURCE_COLUMNS, "problem"), lines)


def _row_cells(paper: str, row: Row, columns: Columns) -> str:
    values = ",".join([text_cell(paper), *map(value_cell, map(row.values.get, columns))])
    return (
        f"{values},{text_cell(row.quote)},{row.page or ''},{text_cell(row.section)},{text_cell('; '.join(row.flags))}"
    )


def write_typed_entities(path: Path, outcomes: Sequence[Outcome], columns: Columns) -> None:
    names = ("paper", *columns.values(), *SOURCE_COLUMNS, *CACHE_COLUMNS)
    with path.open("wb", WRITE_BUFFER) as file:
        for outcome in outcomes:
            for row in outcome.rows:
                source = (row.quote, row.page, row.section, row.flags, row.from_cache, row.cached_at, row.key)
                cells = (outcome.paper, *map(row.values.get, columns), *source)
                file.write(to_json(dict(zip(names, cells, strict=True))) + b"\n")


def write_needs_full_text(path: Path, outcomes: Sequence[Outcome]) -> None:
    lines = (
        f"{text_cell(o.paper)},{text_cell(o.title)},{text_cell(o.doi)},{o.year or ''}\r\n"
        for o in outcomes
        if o.status == "included" and not o.has_full_text
    )
    _write_csv(path, ("paper", "title", "doi", "year"), lines)


def write_included(path: Path, outcomes: Sequence[Outcome], citations: Callable[[Outcome], Citation]) -> None:
    _write_text(path, (_ris_record(o, citations(o)) for o in outcomes if o.status == "included"))


def _ris_record(outcome: Outcome, citation: Citation) -> str:
    lines = [
        "TY  - JOUR",
        f"TI  - {outcome.title or outcome.paper}",
        *[f"AU  - {author}" for author in citation.authors],
        f"PY  - {outcome.year}" if outcome.year else "",
        citation.journal and f"T2  - {citation.journal}",
        outcome.doi and f"DO  - {outcome.doi}",
        citation.abstract and f"AB  - {citation.abstract}",
        f"N1  - sci-etl: {outcome.paper}",
    ]
    # A line break in a value would start a new tag.
    return "\r\n".join([line.replace("\r", " ").replace("\n", " ") for line in lines if line]) + "\r\nER  - \r\n\r\n"


def _write_csv(path: Path, header: Iterable[str], lines: Iterable[str]) -> None:
    # Without the byte order mark, Excel takes the file for the system's code page.
    _write_text(path, chain([f"\ufeff{','.join(map(text_cell, header))}\r\n"], lines))


def _write_text(path: Path, parts: Iterable[str]) -> None:
    with path.open("w", WRITE_BUFFER, encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(parts)

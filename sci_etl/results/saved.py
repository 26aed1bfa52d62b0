"""A results folder, read back from its CSV files, so that a person's corrections count."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sci_etl.errors import UsageError
from sci_etl.tabular import TableRow, column_key

from .folder import READY
from .identity import Identity
from .manifest import read_manifest
from .tables import OWN_COLUMNS, PAPER_COLUMNS
from .user_tables import read_rows

_REBUILD = "Run `sci-etl run` to write it again."


@dataclass(slots=True)
class SavedPaper:
    id: str
    title: str
    doi: str
    status: str
    reason: str
    duplicate_of: str
    decided: bool
    digest: str
    identity: Identity


class SavedResults:
    def __init__(self, folder: Path) -> None:
        if not (folder / "papers.csv").is_file():
            raise UsageError(f"{folder} is not a results folder: it has no papers.csv. Name one that a run wrote.")
        if (folder / READY).exists():
            raise UsageError(f"A run is writing to {folder}, or was killed while it did. {_REBUILD}")
        self.folder = folder
        self.run: Mapping[str, Any] = read_manifest(folder)
        rows = read_rows(folder / "papers.csv", PAPER_COLUMNS.__contains__, _REBUILD)
        self.papers = {paper.id: paper for paper in map(self._paper, rows)}
        named = {column_key(name): name for name in self.run.get("columns", ())}
        first = next(self._entities(), None)
        if first and "paper" not in first.cells:
            raise UsageError(f"{folder / 'entities.csv'} has no column `paper`. {_REBUILD}")
        keys = first.cells if first else named
        self.fields = {key: named.get(key, key) for key in keys if key not in OWN_COLUMNS}
        """The name of each field, by its key in a row's cells."""

    @cached_property
    def rows(self) -> list[TableRow]:
        """The lines of `entities.csv`."""
        return list(self._entities())

    def kept(self, paper: SavedPaper) -> SavedPaper:
        """Return the version that stands for this paper's study."""
        return self.papers.get(paper.duplicate_of, paper) if paper.status == "duplicate" else paper

    def declared(self, key: str) -> Mapping[str, Any]:
        """Return the `type` and `unit` that the prompt gave a field, if it did."""
        declared: Mapping[str, Any] = self.run.get("fields", {}).get(self.fields[key], {})
        return declared

    def _paper(self, row: TableRow) -> SavedPaper:
        cell = row.cells.get
        paper, title, doi, status = cell("paper", ""), cell("title", ""), cell("doi", ""), cell("status", "").lower()
        if not paper or not status:
            raise UsageError(f"{self.folder / 'papers.csv'}, line {row.line}: it has no paper or no status. {_REBUILD}")
        decided = cell("decided", "").lower() == "true"
        reason, duplicate_of, digest = cell("reason", ""), cell("duplicate_of", ""), cell("text_digest", "")
        return SavedPaper(
            paper, title, doi, status, reason, duplicate_of, decided, digest, Identity.of(paper, doi, title)
        )

    def _entities(self) -> Iterator[TableRow]:
        if (self.folder / "entities.csv").exists():
            yield from read_rows(self.folder / "entities.csv", OWN_COLUMNS.__contains__, _REBUILD)

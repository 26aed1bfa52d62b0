"""A person's labels: what kind they are, and which study each line is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sci_etl.errors import UsageError
from sci_etl.papers.doi import find_doi
from sci_etl.tabular import TableRow

from .identity import Identity, id_key
from .saved import SavedPaper, SavedResults
from .user_tables import parse_verdict, read_rows

_ID_COLUMNS = ("paper", "paper_id", "file", "filename", "file_name", "id", "record_id", "pmid", "pubmed_id", "key")
_TITLE_COLUMNS = ("title", "article_title", "paper_title", "primary_title")
_NAMING_COLUMNS = (*_ID_COLUMNS, "doi", *_TITLE_COLUMNS)
_CITATION_COLUMNS = ("abstract", "year", "author", "authors", "journal")
_LABEL_COLUMNS = (
    *("label", "label_included", "final_included", "included", "include", "relevant", "decision", "verdict"),
    *("relevance", "eligible", "inclusion", "screening", "gold", "truth", "labels", "status"),
)
_NOT_A_LABEL = frozenset({"not", "non", "reason", "reasons", "note", "notes", "criteria", "comment", "date", "time"})
_UNDECIDED = frozenset(
    {"", "maybe", "unsure", "unclear", "undecided", "na", "n/a", "nan", "?", "pending", "unreadable", "duplicate"}
)
_EXPECTED = (
    "Labels need a column `paper`, `id`, `doi` or `title`, and either a column `label` (1/0, yes/no, include/exclude) "
    "or columns named as in entities.csv."
)


_Key = tuple[str, ...]


@dataclass(slots=True)
class Label:
    line: int
    cells: dict[str, str]
    name: str
    study: SavedPaper | None
    """The kept version of the paper that the line names, if it names exactly one."""
    ambiguous: bool


class Labels:
    def __init__(self, path: Path, results: SavedResults) -> None:
        self.path = path
        known = {*_NAMING_COLUMNS, *_LABEL_COLUMNS, *results.fields}
        rows = list(read_rows(path, known.__contains__, _EXPECTED))
        if not rows:
            raise UsageError(f"{path} has no labels below its header. {_EXPECTED}")
        self.columns = list(rows[0].cells)
        naming = [key for key in _NAMING_COLUMNS if key in self.columns]
        # A field may be called `id` or `title`; it names the paper only where nothing else does.
        naming = [key for key in naming if key not in results.fields] or naming[:1]
        self.fields = [key for key in results.fields if key in self.columns and key not in naming]
        self.label_column = self._label_column(rows)
        if self.label_column and set(self.fields) <= {self.label_column, *_CITATION_COLUMNS, *_NAMING_COLUMNS}:
            self.fields = []
        if not naming or not (self.label_column or self.fields):
            raise UsageError(f"{path} has the columns {', '.join(filter(None, self.columns))}. {_EXPECTED}")
        self.used = {*naming, *self.fields, self.label_column}
        finder = _Finder(results, naming)
        self.lines = [finder.label(row) for row in rows]

    def verdict(self, label: Label) -> bool | None:
        """Return None for a line that is not labelled yet."""
        word = label.cells[self.label_column]
        verdict = parse_verdict(word)
        if verdict is None and word.casefold() not in _UNDECIDED:
            raise UsageError(
                f'{self.path}, line {label.line}: "{word[:40]}" in the column {self.label_column} is not a label. '
                "Write 1 or 0, yes or no, include or exclude, or leave the cell empty."
            )
        return verdict

    def _label_column(self, rows: Sequence[TableRow]) -> str:
        others = [key for key in self.columns if key not in self.fields]
        if len(self.fields) == 1 and all(parse_verdict(row.cells[self.fields[0]]) is not None for row in rows):
            others.append(self.fields[0])
        likely = [key for key in _LABEL_COLUMNS if key in others][:1] or list(filter(_sounds_like_label, others))
        if self.fields:
            # Beside fields, a `label` or `status` may be one that was not extracted.
            likely = [key for key in likely if any(parse_verdict(row.cells[key]) is not None for row in rows)]
        if len(likely) > 1:
            raise UsageError(f"{self.path}: the labels could be in {' or '.join(likely)}. Name the right one `label`.")
        return likely[0] if likely else ""


def _sounds_like_label(key: str) -> bool:
    words = set(re.findall(r"[a-z]+", key))
    return not words.isdisjoint(_LABEL_COLUMNS) and words.isdisjoint(_NOT_A_LABEL)


class _Finder:
    """Finds the study that a line names."""

    def __init__(self, results: SavedResults, naming: Sequence[str]) -> None:
        self._results = results
        self._naming = naming
        self._index: dict[_Key, SavedPaper | None] = {}
        """None for a key that several studies share."""
        for paper in results.papers.values():
            for key in _keys(paper.identity):
                first = self._index.setdefault(key, paper)
                if first and results.kept(first) is not results.kept(paper):
                    self._index[key] = None

    def label(self, row: TableRow) -> Label:
        cells = {key: row.cells[key] for key in self._naming if row.cells[key]}
        ids = [id_key(cell) for key, cell in cells.items() if key in _ID_COLUMNS]
        title = next((cell for key, cell in cells.items() if key in _TITLE_COLUMNS), "")
        wanted = Identity.of("", cells.get("doi", ""), title)
        name = next(iter(cells.values()), "")
        ambiguous = False
        for key in _keys_to_try(wanted, ids):
            paper = self._index.get(key)
            if paper and _could_be(wanted, paper.identity):
                return Label(row.line, row.cells, name, self._results.kept(paper), ambiguous=False)
            ambiguous = ambiguous or (not paper and key in self._index)
        return Label(row.line, row.cells, name, None, ambiguous)


def _keys(identity: Identity) -> Iterator[_Key]:
    """Yield each way in which a line may name this paper."""
    name = identity.paper.rpartition("/")[2]
    record = identity.paper.partition("#")[2]
    yield "id", identity.paper
    for part in {record or name.rpartition(".")[0], name} - {""}:
        yield "part", part
    if identity.title:
        yield "title", identity.title
        yield "title and id", identity.title, identity.paper
        yield "title and id", identity.title, record
    if identity.doi:
        yield "doi", identity.doi


def _keys_to_try(wanted: Identity, ids: Sequence[str]) -> Iterator[_Key]:
    """Yield the surest first. Numbers shift between exports, so a title comes before a bare id."""
    yield "doi", wanted.doi
    for paper in ids:
        yield "title and id", wanted.title, paper
    yield "title", wanted.distinct_title if ids else wanted.title
    for paper in ids:
        yield "id", paper
        yield "part", paper
        yield "doi", find_doi(paper)
        yield "part", paper.rpartition("/")[2]
        yield "title", Identity.of("", "", paper).distinct_title


def _could_be(wanted: Identity, found: Identity) -> bool:
    if wanted.doi and found.doi:
        return wanted.doi == found.doi
    # A file's title is only what its reader made out; a record's is exact, but for a subtitle.
    return "#" not in found.paper or wanted.title in found.title or found.title in wanted.title

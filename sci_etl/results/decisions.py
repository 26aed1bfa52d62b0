"""`decisions.csv`: a person's verdicts, which overrule the model's. The file is only ever read."""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from sci_etl.errors import UsageError
from sci_etl.files import write_atomically
from sci_etl.papers.entry import Entry

from .identity import Identity, id_key
from .user_tables import parse_verdict, read_rows

if TYPE_CHECKING:
    from sci_etl.tabular import TableRow

COLUMNS = ("paper", "decision", "note", "doi", "title")
_EXPECTED = "It needs the columns paper, decision and note; doi and title are optional."

_Key = tuple[str, ...]
_log = logging.getLogger(__name__)


class Version(Protocol):
    """A paper, or one of its duplicates."""

    @property
    def id(self) -> str: ...
    @property
    def doi(self) -> str: ...
    @property
    def title(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Decision:
    include: bool
    note: str

    @property
    def reason(self) -> str:
        return f"{'Included' if self.include else 'Excluded'} in decisions.csv{f': {self.note}' if self.note else '.'}"


class _Seen(NamedTuple):
    paper: str
    doi: str
    title: str
    text: str = ""
    """A digest of the text."""


@dataclass(slots=True, eq=False)
class _Line:
    number: int
    decision: Decision
    cells: dict[str, str]
    known: _Seen
    """What was typed, filled out with what an earlier run saw of that paper."""
    identity: Identity
    matched: dict[str, _Seen] = field(default_factory=dict)
    displaced: bool = False
    """Its id now belongs to another paper."""


class Decisions:
    def __init__(self, path: Path, lines: Sequence[_Line], memory: Path | None) -> None:
        self._path, self._lines, self._memory = path, lines, memory
        self._index: dict[_Key, dict[str, list[_Line]]] = {}
        """The lines under each key, by their DOI."""
        for line in lines:
            for key in _keys(line.identity, line.known.text):
                alike = self._index.setdefault(key, {}).setdefault(line.identity.doi, [])
                if alike and _surely_same(alike[0].identity, line.identity):
                    self._check_agree([alike[0], line], "the same paper")
                alike.append(line)

    @classmethod
    def load(cls, path: Path, *, memory: Path | None = None) -> Self:
        """Read the file, if there is one. `memory` is a file of ours for `remember`. Raises UsageError."""
        if not path.exists() or (path.is_file() and path.stat().st_size <= len("\ufeff\r\n".encode())):
            return cls(path, [], memory)
        remembered = _recall(memory)
        rows = read_rows(path, COLUMNS.__contains__, _EXPECTED)
        return cls(path, [line for row in rows if (line := _read_line(path, row, remembered))], memory)

    def __bool__(self) -> bool:
        return bool(self._lines)

    def survey(self, studies: Iterable[Sequence[Version]]) -> None:
        """Look over all studies before `find`, so that a title or DOI that several share does not decide them all."""
        uses = Counter(key for versions in studies for key in {key for v in versions for key in _keys(*_describe(v))})
        for key, lines_by_doi in self._index.items():
            if uses[key] > 1:
                for lines in lines_by_doi.values():
                    lines[:] = [line for line in lines if key == _only_key(line)]

    def find(self, versions: Sequence[Version]) -> Decision | None:
        """Return the decision on a paper and its duplicates. Raises UsageError if their lines disagree."""
        if not self._lines:
            return None
        described = [_describe(version) for version in versions]
        doi = next((identity.doi for identity, _ in described if identity.doi), "")
        found: dict[_Line, _Seen] = {}
        for version, (identity, text) in zip(versions, described, strict=True):
            for line in self._lines_about(identity._replace(doi=identity.doi or doi), text):
                found.setdefault(line, _Seen(version.id, version.doi or doi, version.title, text))
        if not found:
            return None
        lines = sorted(found, key=lambda line: line.number)
        self._check_agree(lines, versions[0].id)
        for line, seen in found.items():
            for version in versions:
                line.matched.pop(version.id, None)
            line.matched[seen.paper] = seen
        return next((line.decision for line in lines if line.decision.note), lines[0].decision)

    def find_unreadable(self, paper: str) -> Decision | None:
        """After `find` has seen every study, return the decision on a paper of which only the id is known."""
        named = (line for lines in self._index.get(("id", id_key(paper)), {}).values() for line in lines)
        # A record may have moved, so its number alone is not enough for a line that knows more.
        lines = [line for line in named if not line.matched and not ("#" in paper and any(line.known[1:]))]
        if not lines:
            return None
        self._check_agree(lines, paper)
        for line in lines:
            line.matched[paper] = line.known._replace(paper=paper)
        return lines[0].decision

    def unmatched(self) -> list[str]:
        """Describe each line that `find` has not used."""
        return [
            f"{self._path.name}, line {line.number}: {_why_unmatched(line)}" for line in self._lines if not line.matched
        ]

    def as_rows(self) -> list[dict[str, str]]:
        """Return the lines, each with its paper's present id, DOI and title where it has matched one."""
        return [
            {
                **line.cells,
                "paper": seen.paper,
                "decision": "include" if line.decision.include else "exclude",
                "note": line.decision.note,
                "doi": seen.doi or line.known.doi,
                "title": seen.title,
            }
            for line in self._lines
            for seen in sorted(line.matched.values()) or [line.known]
        ]

    def remember(self) -> None:
        """Note which paper each line matched, so that it is found again under another name."""
        if self._memory is None or not (self._lines or self._memory.exists()):
            return
        known = {
            _as_typed(line.cells): next(iter(line.matched.values())) if len(line.matched) == 1 else line.known
            for line in self._lines
        }
        try:
            write_atomically(self._memory, json.dumps(known).encode())
        except OSError as error:
            _log.warning("Can't note which papers the decisions are about, so a rename may lose one: %s", error)

    def _lines_about(self, paper: Identity, text: str) -> Iterator[_Line]:
        for key in _keys(paper, text):
            by_doi = self._index.get(key, {})
            for doi in (paper.doi, "") if paper.doi and key[0] != "id" else by_doi:
                for line in by_doi.get(doi, ()):
                    if key[0] == "id" and _is_another(line, paper, text):
                        line.displaced = True
                    else:
                        yield line

    def _check_agree(self, lines: Sequence[_Line], subject: str) -> None:
        if other := next((line for line in lines if line.decision.include != lines[0].decision.include), None):
            raise UsageError(
                f"{self._path}: line {lines[0].number} and line {other.number} give opposite decisions on {subject}. "
                "Delete one of them."
            )


def _keys(identity: Identity, text: str) -> Iterator[_Key]:
    if identity.doi:
        yield "doi", identity.doi
        if identity.title:
            yield "doi", identity.doi, identity.title
    if identity.distinct_title:
        yield "title", identity.distinct_title
    if text:
        yield "text", text
    if identity.paper:
        yield "id", identity.paper


def _only_key(line: _Line) -> _Key | None:
    first, *others = _keys(line.identity, line.known.text)
    return None if others else first


def _describe(version: Version) -> tuple[Identity, str]:
    # The text of a record that is only a title says no more than the title.
    text = f"{version.fingerprint:x}" if isinstance(version, Entry) and version.read != "title" else ""
    return Identity.of(version.id, version.doi, version.title), text


def _is_another(line: _Line, paper: Identity, text: str) -> bool:
    """Tell whether the paper that has a line's id is not the one that the line was written for."""
    if line.identity.is_other_paper(paper):
        return True
    is_renumbered = "#" in paper.paper and bool(text and line.known.text) and text != line.known.text
    return is_renumbered and not paper.doi and not paper.distinct_title


def _surely_same(one: Identity, other: Identity) -> bool:
    named_apart = bool(one.paper and other.paper and one.paper != other.paper)
    return not one.is_other_paper(other) and (bool(one.doi) or not named_apart)


def _why_unmatched(line: _Line) -> str:
    paper, doi, title, _ = line.known
    name = ", ".join(filter(None, (paper, doi, title and f'"{title[:80]}"')))
    if line.displaced:
        return f"{name} matches no paper; {paper} is now another one. If you mean that one, put its title on the line."
    if title and not line.identity.distinct_title and not doi:
        return f"{name} matches no paper, and the title is too common to go by. Give its id from papers.csv."
    return f"{name} matches no paper. Check it against papers.csv."


def _read_line(path: Path, row: TableRow, remembered: dict[str, _Seen]) -> _Line | None:
    cells = row.cells
    if "decision" not in cells or not {"paper", "doi", "title"} & cells.keys():
        raise UsageError(f"{path} has the columns {', '.join(cells)}. {_EXPECTED}")
    if not cells["decision"]:
        return None
    include = parse_verdict(cells["decision"])
    if include is None:
        word = cells["decision"][:40]
        raise UsageError(f'{path}, line {row.line}: "{word}" is not a decision. Write include or exclude.')
    known = _Seen(cells.get("paper", ""), cells.get("doi", ""), cells.get("title", ""))
    if not any(known):
        raise UsageError(f"{path}, line {row.line} names no paper. Give its id from papers.csv, its DOI or its title.")
    known = remembered.get(_as_typed(cells), known)
    identity = Identity.of(known.paper, known.doi, known.title)
    return _Line(row.line, Decision(include, cells.get("note", "")), cells, known, identity)


def _as_typed(cells: dict[str, str]) -> str:
    return "\n".join(cells.get(column, "") for column in ("paper", "doi", "title"))


def _recall(memory: Path | None) -> dict[str, _Seen]:
    try:
        return {typed: _Seen(*seen) for typed, seen in json.loads(memory.read_bytes()).items()} if memory else {}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}

"""What a reader makes of a file, before it is cut into lines."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sci_etl.errors import SciEtlError

PAGE_BREAK = "\f"


class UnreadableError(SciEtlError):
    """A file gives no paper. The message is the reason in `papers.csv`: the cause, then the next step."""


@dataclass(slots=True)
class Heading:
    text: str
    page: int | None = None


@dataclass(slots=True)
class Paragraph:
    """Running text, a list item or a figure caption. `PAGE_BREAK` in `text` marks where the next page starts."""

    text: str
    page: int | None = None


@dataclass(slots=True)
class Table:
    """Each header and body row is one string, with ` | ` between its cells."""

    caption: str
    header: list[str]
    rows: list[str]
    page: int | None = None


Block = Heading | Paragraph | Table


@dataclass(slots=True)
class Document:
    """One paper. A superscript is written `10^-3`.

    The blocks of a full text are all of it in reading order, title and abstract included, without the reference
    list. A record of an export has blocks only if it carries a full text.
    """

    title: str = ""
    abstract: str = ""
    doi: str = ""
    year: int | None = None
    blocks: list[Block] = field(default_factory=list)
    record: str | None = None
    """In an export: the record's own id, or "" if it has none. None for a file that is one paper."""
    authors: list[str] = field(default_factory=list)
    journal: str = ""
    note: str = ""
    """What the user should know about the reading, such as pages that have no text."""
    parts: list[Path] = field(default_factory=list)
    """Other files that belong to this paper, such as LaTeX inputs and figures, whether they exist or not."""


@dataclass(slots=True)
class DamagedRecord:
    """A record of an export that can't be read. The reason names its line."""

    reason: str
    record: str = ""


Depth = Literal["title", "abstract", "full_text"]

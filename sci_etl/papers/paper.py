"""A paper as the stages see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from .document import Depth


@dataclass(slots=True)
class Layout:
    """Where pages, sections and tables lie in `Paper.text`, as line numbers from 0, in ascending order."""

    pages: Sequence[Sequence[int]] = ()
    """(first line, page number)"""
    headings: Sequence[int] = ()
    tables: Sequence[Sequence[int]] = ()
    """(first line of the caption and header, first body row, line after the last row)"""


@dataclass(slots=True)
class Paper:
    """`text` holds one heading, sentence or table row a line, title and abstract included."""

    id: str = ""
    title: str = ""
    abstract: str = ""
    text: str = ""
    doi: str = ""
    year: int | None = None
    read: Depth = "full_text"
    """The most that this version of the paper offers."""
    note: str = ""
    layout: Layout | None = None

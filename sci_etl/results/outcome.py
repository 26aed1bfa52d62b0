"""How each paper ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sci_etl.stages.findings import Row

Status = Literal["included", "excluded", "pending", "unreadable", "duplicate"]


@dataclass(slots=True)
class Outcome:
    """One line of `papers.csv`, with the paper's rows. It holds none of the paper's text."""

    paper: str
    status: Status
    reason: str
    title: str = ""
    doi: str = ""
    year: int | None = None
    excluded_at: str = ""
    """`relevance`, `eligibility` or `decision`."""
    read: str = ""
    """The most that the model was shown: `title`, `abstract` or `full_text`."""
    has_full_text: bool = False
    duplicate_of: str = ""
    decided: bool = False
    """A line of `decisions.csv` settled it."""
    flags: Sequence[str] = ()
    rows: Sequence[Row] = ()
    unverified: Sequence[Row] = ()
    path: str = ""
    """The file, as an absolute path."""
    from_cache: bool = False
    """Every answer about this paper was a hit."""
    digest: str = ""
    """A digest of the paper's text, by which `diff` tells a renamed paper from a changed one."""

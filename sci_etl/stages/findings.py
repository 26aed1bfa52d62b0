"""What the stages find out about a paper."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sci_etl.llm.client import Answer


@dataclass(slots=True)
class Verdict:
    relevant: bool
    reason: str
    answers: Sequence[Answer] = ()
    flags: Sequence[str] = ()
    """Such as votes that disagree."""

    @property
    def from_cache(self) -> bool:
        return all(answer.from_cache for answer in self.answers)

    @property
    def cached_at(self) -> datetime | None:
        return max((answer.cached_at for answer in self.answers if answer.cached_at), default=None)


@dataclass(slots=True)
class Row:
    """One entity with its source. `problem` is empty when the row is verified."""

    values: dict[str, Any]
    quote: str = ""
    page: int | None = None
    section: str = ""
    flags: Sequence[str] = ()
    problem: str = ""
    printed: Sequence[str] = ()
    """The values as they stand in the quote, for highlighting."""
    from_cache: bool = False
    cached_at: datetime | None = None
    key: str = ""


@dataclass(slots=True)
class Extraction:
    rows: list[Row] = field(default_factory=list)
    unverified: list[Row] = field(default_factory=list)
    answers: Sequence[Answer] = ()

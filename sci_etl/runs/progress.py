"""A live view of a run, for a display to poll."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    from .summary import RunResult


@dataclass(frozen=True)
class Snapshot:
    done: int = 0
    total: int = 0
    files_read: int = 0
    files: int = 0
    hits: int = 0
    lookups: int = 0
    tokens: int = 0
    cost: float | None = None


@dataclass
class Progress:
    """Safe to read from another thread."""

    snapshot: Callable[[], Snapshot] = field(default=Snapshot)
    download: tuple[str, int, int] | None = None
    """(label, done, total) while the embedded model is being fetched."""
    result: RunResult | None = None
    """Set when the run ends, also if it was interrupted or stopped by an error."""

    def report_download(self, label: str, done: int, total: int) -> None:
        self.download = (label, done, total) if done < total else None

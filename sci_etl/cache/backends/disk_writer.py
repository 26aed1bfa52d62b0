"""diskcache, set up for answers that were paid for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import diskcache

T = TypeVar("T")


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """A cache may come from someone else, so nothing in it is unpickled, and no file that it names is touched."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == diskcache.core.MODE_RAW else None

    def remove(self, file_path: str) -> None:
        pass


class Writer(diskcache.Cache):  # type: ignore[misc]
    def __init__(self, folder: Path, timeout: float) -> None:
        super().__init__(
            str(folder),
            timeout=timeout,
            disk=_BytesOnly,
            eviction_policy="none",
            cull_limit=0,
            # Side files are written without a sync, and a mapped file that is cut short kills the process.
            disk_min_file_size=2**62,
            sqlite_mmap_size=0,
            sqlite_auto_vacuum=0,
            sqlite_cache_size=4000,
        )

    def apply(self, change: Callable[["Writer"], T], *, together: bool) -> T:
        """Make a change. `together` puts several writes in one transaction, which is far quicker."""
        try:
            if not together:
                return change(self)
            with self.transact():
                return change(self)
        except diskcache.Timeout:
            raise TimeoutError("the database is locked or read-only") from None

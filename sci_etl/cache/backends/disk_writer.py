"""diskcache, set up for answers that were paid for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """A cache may come from someone else, so nothing in it is unpickled, and no file that it names is touched."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        return value if mode == diskcache.core.MODE_RAW else None

    def remove(self, file_path: str) -> None:
        pass


def open_writer(folder: Path, timeout: float) -> Any:
    return diskcache.Cache(
        str(folder),
        timeout=timeout,
        disk=_BytesOnly,
        eviction_policy="none",
        cull_limit=0,
        # Side files are written without a sync, and a mapped file that is cut short kills the process.
        disk_min_file_size=2**62,
        sqlite_mmap_size=0,
        sqlite_auto_vacuum=0,
        sqlite_cache_size=2000,
    )


@contextmanager
def transaction(cache: Any) -> Iterator[None]:
    try:
        with cache.transact():
            yield
    except diskcache.Timeout:
        raise TimeoutError("the database is locked or read-only") from None

"""diskcache, set up for answers that were paid for."""

from collections.abc import Collection, Iterable, Mapping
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
            sqlite_cache_size=200,
            # Each checkpoint waits for the disk twice.
            sqlite_wal_autocheckpoint=8000,
        )

    def add_many(self, values: Mapping[str, bytes]) -> int:
        if len(values) == 1:
            return int(self.add(*next(iter(values.items()))))
        insert = (
            "INSERT OR IGNORE INTO Cache (key, raw, store_time, access_time, mode, value) VALUES (?, 1, 0, 0, 1, ?)"
        )
        return self._in_bulk(insert, sorted(values.items()))

    def delete_many(self, keys: Collection[str]) -> int:
        return self._in_bulk("DELETE FROM Cache WHERE key = ? AND raw = 1", zip(sorted(keys)))

    def _in_bulk(self, statement: str, rows: Iterable[Any]) -> int:
        """Several times faster than diskcache's one key at a time."""
        self._con.execute("PRAGMA cache_size = 4000")  # A batch touches many pages, where a run's writes need few.
        with self.transact():
            return int(self._con.executemany(statement, rows).rowcount)

"""A cache that lasts as long as the process."""

import logging
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterator, Mapping
from threading import RLock
from typing import Self

from sci_etl.errors import UsageError

from ..entry import NOTE_PREFIX
from .base import FullBackend

logger = logging.getLogger("sci_etl.cache")


class MemoryBackend(FullBackend):
    """Past `max_entries`, the least recently used answer goes."""

    location = "memory://"

    def __init__(self, max_entries: int | None = None) -> None:
        if max_entries is not None and max_entries < 1:
            raise UsageError("max_entries must be 1 or more, or None for no limit.")
        self._max_entries = max_entries
        self._answers: OrderedDict[str, bytes] = OrderedDict()
        self._notes: OrderedDict[str, bytes] = OrderedDict()
        self._counts: Counter[str] = Counter()
        self._lock = RLock()
        self.dropped = 0
        """How many entries `max_entries` has pushed out."""

    @classmethod
    def from_url(cls, url: str) -> Self:
        return cls()

    def _shelf(self, key: str) -> OrderedDict[str, bytes]:
        return self._notes if key.startswith(NOTE_PREFIX) else self._answers

    def get(self, key: str) -> bytes | None:
        with self._lock:
            if key in (shelf := self._shelf(key)):
                shelf.move_to_end(key)
            return shelf.get(key)

    def set(self, key: str, value: bytes) -> None:
        with self._lock:
            shelf = self._shelf(key)
            shelf[key] = value
            shelf.move_to_end(key)
            if self._max_entries and len(shelf) > self._max_entries:
                shelf.popitem(last=False)
                self.dropped += 1
                if self.dropped == 1:
                    logger.info(
                        "The memory cache is at its limit of %d entries, and drops old ones.", self._max_entries
                    )

    def add_many(self, values: Mapping[str, bytes]) -> int:
        with self._lock:
            new = [key for key in values if key not in self._shelf(key)]
            for key in new:
                self.set(key, values[key])
        return len(new)

    def delete_many(self, keys: Collection[str]) -> None:
        with self._lock:
            for key in keys:
                self._shelf(key).pop(key, None)

    def clear(self) -> None:
        with self._lock:
            for contents in (self._answers, self._notes, self._counts):
                contents.clear()

    def count(self) -> int:
        return len(self._answers)

    def scan(self, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        with self._lock:
            items = [*self._answers.items(), *self._notes.items()]
        return (item for item in items if item[0].startswith(prefix))

    def size(self) -> int:
        return sum(len(key) + len(value) for key, value in self.scan())

    def add_counts(self, amounts: Mapping[str, int]) -> None:
        with self._lock:
            self._counts.update(amounts)

    def counts(self) -> dict[str, int]:
        return dict(self._counts)

    def drop_counts(self, names: Collection[str]) -> None:
        for name in names:
            del self._counts[name]

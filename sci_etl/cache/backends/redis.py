"""A cache that machines share."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

from sci_etl.errors import UsageError, require_extra
from sci_etl.urls import without_credentials

from ..entry import FORMAT, NOTE_PREFIX, NewerFormatError
from .base import FullBackend

TIMEOUT_SECONDS = 2
DEFAULT_PREFIX = "sci-etl"


class RedisBackend(FullBackend):
    """Keeps everything in a few keys that start with `prefix`, and touches no others."""

    def __init__(self, url: str = "redis://localhost:6379/0", *, prefix: str = DEFAULT_PREFIX) -> None:
        require_extra("redis", "redis", "A Redis cache")
        from redis import Redis, RedisError
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        self.location = without_credentials(url)
        self.prefix = prefix
        self.faults = (RedisError,)
        try:
            self._client = Redis.from_url(
                url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 0)
            )
        except (ValueError, TypeError):
            raise UsageError(f"{self.location} is not a Redis URL. Write it like redis://localhost:6379/0") from None
        self._answers, self._notes, self._counts, self._format = (
            f"{prefix}:{name}" for name in ("answers", "notes", "counters", "format")
        )
        self._format_checked = False

    @classmethod
    def from_url(cls, url: str) -> Self:
        base, _, query = url.partition("?")
        options = dict(parse_qsl(query))
        prefix = options.pop("prefix", DEFAULT_PREFIX)
        return cls(f"{base}?{urlencode(options)}" if options else base, prefix=prefix)

    @property
    def redis(self) -> Any:
        if not self._format_checked:
            stored: Any = self._client.get(self._format)
            if stored and stored.isdigit() and int(stored) > FORMAT:
                raise NewerFormatError(f"The cache at {self.location}", int(stored))
            self._format_checked = True
        return self._client

    def _hash(self, key: str) -> str:
        return self._notes if key.startswith(NOTE_PREFIX) else self._answers

    def _writes(self) -> Any:
        return self.redis.pipeline(transaction=False).setnx(self._format, FORMAT)

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self.redis.hget(self._hash(key), key)
        return value

    def set(self, key: str, value: bytes) -> None:
        self._writes().hset(self._hash(key), key, value).execute()

    def add_many(self, values: Mapping[str, bytes]) -> int:
        writes = self._writes()
        for key, value in values.items():
            writes.hsetnx(self._hash(key), key, value)
        return sum(writes.execute()[1:])

    def delete_many(self, keys: Collection[str]) -> None:
        if keys:
            self.redis.pipeline().hdel(self._answers, *keys).hdel(self._notes, *keys).execute()

    def clear(self) -> None:
        self.redis.unlink(self._answers, self._notes, self._counts, self._format)

    def count(self) -> int:
        return int(self.redis.hlen(self._answers))

    def scan(self, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", prefix) + "*"
        for name in [self._hash(prefix)] if prefix else [self._answers, self._notes]:
            for key, value in self.redis.hscan_iter(name, match=pattern, count=2000):
                yield key.decode(errors="replace"), value

    def size(self) -> int:
        return sum(self.redis.memory_usage(name) or 0 for name in (self._answers, self._notes))

    def add_counts(self, amounts: Mapping[str, int]) -> None:
        writes = self.redis.pipeline()
        for name, amount in amounts.items():
            writes.hincrby(self._counts, name, amount)
        writes.execute()

    def counts(self) -> dict[str, int]:
        return {name.decode(): int(value) for name, value in self.redis.hgetall(self._counts).items()}

    def drop_counts(self, names: Collection[str]) -> None:
        if names:
            self.redis.hdel(self._counts, *names)

    def close(self) -> None:
        self._client.close()

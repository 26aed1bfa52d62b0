"""Where a capped run's spending is kept, so that the cap holds across a kill and across machines."""

import os
import platform
import struct
from hashlib import sha256
from pathlib import Path

from sci_etl.cache.backends.base import open_for_inspection
from sci_etl.cache.backends.redis import RedisBackend
from sci_etl.llm.budget import MemoryLedger
from sci_etl.llm.errors import NotAskedError
from sci_etl.project import Project

_KEPT_SECONDS = 90 * 86400


class FileLedger(MemoryLedger):
    _LAYOUT = struct.Struct("<qd")

    def __init__(self, path: Path, *, carry_on: bool) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        saved = os.read(self._file, self._LAYOUT.size)
        super().__init__(*(self._LAYOUT.unpack(saved) if carry_on and len(saved) == self._LAYOUT.size else ()))
        self.add(0, 0.0)

    def add(self, requests: int, cost: float) -> tuple[int, float]:
        totals = super().add(requests, cost)
        os.lseek(self._file, 0, os.SEEK_SET)
        os.write(self._file, self._LAYOUT.pack(*totals))
        return totals

    def close(self) -> None:
        os.close(self._file)


class RedisLedger:
    def __init__(self, backend: RedisBackend, name: str) -> None:
        self._backend, self._key = backend, f"{backend.prefix}:spent:{name}"

    def add(self, requests: int, cost: float) -> tuple[int, float]:
        key = self._key
        try:
            steps = self._backend.redis.pipeline().hincrby(key, "requests", requests).hincrbyfloat(key, "cost", cost)
            total_requests, total_cost, _ = steps.expire(key, _KEPT_SECONDS).execute()
        except self._backend.faults:
            if requests > 0:
                raise NotAskedError("not asked, because Redis, which keeps the cap, can't be reached") from None
            return 0, 0.0  # A refund that is lost leaves the cap on the safe side.
        return total_requests, total_cost

    @classmethod
    def reset(cls, location: str, name: str) -> None:
        with open_for_inspection(location, read_only=False) as backend:
            assert isinstance(backend, RedisBackend)
            backend.redis.delete(cls(backend, name)._key)


def ledger_name(project: Project) -> str:
    return sha256(os.fsencode(f"{platform.node()} {project.folder.absolute()}")).hexdigest()[:16]

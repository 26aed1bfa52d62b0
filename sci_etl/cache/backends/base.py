"""What a backend is, and which one a location means."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Protocol, Self

from sci_etl.errors import SciEtlError, UsageError

# To add a backend, write its module and add its URL scheme here.
SCHEMES = {
    "redis": ("redis", "RedisBackend"),
    "rediss": ("redis", "RedisBackend"),
    "memory": ("memory", "MemoryBackend"),
}


class CorruptCacheError(SciEtlError):
    """The whole store was found corrupt. Unless it is read-only, a new one has taken its place."""


class Backend(Protocol):
    """Bytes under keys. This is all that a custom backend needs."""

    def get(self, key: str) -> bytes | None: ...
    def set(self, key: str, value: bytes) -> None: ...
    def delete(self, key: str) -> None: ...
    def clear(self) -> None: ...


class FullBackend(ABC):
    """A backend that can also count, scan and keep counters."""

    location: str
    """Where it is, without credentials."""
    faults: tuple[type[Exception], ...] = ()
    """What its methods raise when the store is out of order."""

    @classmethod
    def from_url(cls, url: str) -> Self:
        raise NotImplementedError

    @abstractmethod
    def get(self, key: str) -> bytes | None: ...

    @abstractmethod
    def set(self, key: str, value: bytes) -> None: ...

    def delete(self, key: str) -> None:
        self.delete_many([key])

    @abstractmethod
    def clear(self) -> None:
        """Remove every entry and counter."""

    @abstractmethod
    def add_many(self, values: Mapping[str, bytes]) -> int:
        """Write the keys that are not there yet, and return how many those were."""

    @abstractmethod
    def delete_many(self, keys: Collection[str]) -> None: ...

    @abstractmethod
    def count(self) -> int:
        """The number of answers. Notes are left out."""

    @abstractmethod
    def scan(self, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        """Yield each key that starts with `prefix`, and its value. Keys may be deleted meanwhile."""

    @abstractmethod
    def size(self) -> int:
        """Bytes in use."""

    @abstractmethod
    def add_counts(self, amounts: Mapping[str, int]) -> None: ...

    @abstractmethod
    def counts(self) -> dict[str, int]: ...

    @abstractmethod
    def drop_counts(self, names: Collection[str]) -> None: ...

    def check(self) -> None:  # noqa: B027
        """Raise `CorruptCacheError` if more than single values is damaged. It may take long."""

    def close(self) -> None:  # noqa: B027
        """Release connections. They are opened again on the next use."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_backend(location: str | Path, *, read_only: bool = False) -> FullBackend:
    """Open a folder or a URL. With `read_only`, a folder is neither made nor repaired."""
    scheme, is_url, _ = str(location).partition("://")
    if not is_url:
        from .disk import DiskBackend

        return DiskBackend(location, read_only=read_only)
    if scheme not in SCHEMES:
        raise UsageError(f"{scheme}:// is not a kind of cache. Give a folder, or a URL like redis://localhost:6379/0")
    module, name = SCHEMES[scheme]
    backend: type[FullBackend] = getattr(import_module(f".{module}", __package__), name)
    return backend.from_url(str(location))


@contextmanager
def open_for_inspection(location: str, *, read_only: bool) -> Iterator[FullBackend]:
    """Open a cache for a command that has no way around its faults, and turn those into errors for the user."""
    with open_backend(location, read_only=read_only) as backend:
        try:
            yield backend
        except backend.faults as error:
            cause = str(error).rstrip(".")
            advice = "" if isinstance(error, CorruptCacheError) else " Check the location, and try again."
            raise UsageError(f"The cache at {backend.location} can't be used: {cause}.{advice}") from None

"""Listing and removing entries."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from typing import TypeVar

from sci_etl.errors import UsageError

from .backends.base import FullBackend
from .counters import ALL_TIME, counter_names
from .entry import DamagedEntryError, Entry, Kind, slot_of

T = TypeVar("T")

BATCH = 20_000
"""Each batch rewrites most of a large index, so small ones cost more than their share."""
SHORT_KEY = 16


@dataclass(frozen=True)
class Selection:
    """Entries that meet every condition given."""

    stage: str | None = None
    model: str | None = None
    paper: str | None = None
    older_than: float | None = None
    keys_of_paper: frozenset[str] = frozenset()
    """The short keys that the paper used last. An entry has the name that its paper had when it was stored."""

    def __call__(self, entry: Entry) -> bool:
        return (
            (self.stage is None or entry.stage == self.stage)
            and (
                self.model is None
                or entry.model in (self.model, self.model.partition("/")[2])
                or self._is_embedded(entry)
            )
            and (
                self.paper is None
                or _names_paper(self.paper, entry.paper)
                or entry.key[:SHORT_KEY] in self.keys_of_paper
            )
            and (self.older_than is None or entry.age >= self.older_than)
        )

    def _is_embedded(self, entry: Entry) -> bool:
        return self.model == "embedded" and entry.model.startswith("embedded")


def _names_paper(name: str, paper: str) -> bool:
    return name in (paper, paper.rpartition("#")[0]) or ("*" in name and fnmatchcase(paper, name))


def read_entries(backend: FullBackend, kind: Kind | None = "answer", key_prefix: str = "") -> Iterator[Entry]:
    """Yield the whole entries of one kind, or of every kind. Damaged ones are passed over."""
    for slot, stored in backend.scan(slot_of(kind, key_prefix) if kind else ""):
        try:
            entry = Entry.decode(slot, stored)
        except DamagedEntryError:
            continue
        if kind is None or entry.kind == kind:
            yield entry


def find_entry(backend: FullBackend, key: str) -> Entry:
    """Return the answer whose key starts with `key`, or else the rejection."""
    kinds: tuple[Kind, ...] = ("answer", "rejection", "split", "withheld")
    for kind in kinds:
        found = list(islice(read_entries(backend, kind, key.lower()), 2))
        if len({entry.key.partition("/")[0] for entry in found}) > 1:
            raise UsageError(f"More than one key starts with {key}. Give more of it.")
        if found:
            return found[0]
    raise UsageError(f"No entry has the key {key}. `sci-etl cache list` shows the keys.")


def count_or_none(backend: FullBackend) -> int | None:
    try:
        return backend.count()
    except backend.faults:
        return None


def unused(used_keys: Container[str]) -> Callable[[Entry], bool]:
    return lambda entry: entry.key[:SHORT_KEY] not in used_keys


def remove_entries(backend: FullBackend, selected: Callable[[Entry], bool]) -> int:
    """Remove the selected entries, with their notes, and return how many answers went."""
    removed = 0
    doomed = (entry for entry in read_entries(backend, None) if entry.kind != "weights" and selected(entry))
    for batch in batches((entry.slot, entry.stage, entry.kind) for entry in doomed):
        backend.delete_many([slot for slot, _, _ in batch])
        evictions = Counter((stage, "evictions") for _, stage, kind in batch if kind == "answer")
        backend.add_counts(counter_names(evictions, ALL_TIME))
        removed += evictions.total()
    return removed


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, BATCH)):
        yield batch

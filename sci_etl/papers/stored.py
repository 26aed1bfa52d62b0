"""The stored form of one file: each paper's front and body, then a listing of the papers.

Every part carries a checksum and can be read alone, so a record of a large export costs one small read.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import orjson
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from .document import Document
from .entry import Entry
from .paper import Layout, Paper

OPENING_CHARS = 2_000
_BATCH = 500
_WORD = 8
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)

Source = str | bytes
"""The path of a stored form or, when no disk would take it, its bytes."""
Row = list[Any]
"""The record's id or None, then either why it can't be read or the fields of its `Entry` from `title` on."""


class DamagedError(Exception):
    """A stored form is missing, or is not as it was written."""


@dataclass(slots=True)
class Listing:
    batches: list[bytes]
    parts: dict[str, str]
    """The digests of the other files that went into the text, by their paths from the file's folder."""
    environment: str
    """Set if the reading fell short, so that it is tried again once something has been installed."""

    def rows(self) -> Iterator[Row]:
        for batch in self.batches:
            yield from orjson.loads(batch)


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offset = 0
        self._rows: list[Row] = []
        self._batches: list[bytes] = []

    def paper(self, paper: Paper, document: Document, *, is_supplement: bool) -> None:
        layout = paper.layout or Layout()
        text = paper.text.encode()
        fingerprint = xxh3_64_intdigest(text.replace(b"\n", b" "))
        opening = "" if paper.abstract else paper.text[:OPENING_CHARS]
        front = seal(orjson.dumps([paper.abstract, opening, document.authors, document.journal]), fingerprint)
        body = seal(orjson.dumps([layout.pages, layout.headings, layout.tables]) + b"\n" + text, fingerprint)
        self._file.write(front + body)
        about = [paper.title, paper.doi, paper.year, paper.read, paper.note, len(paper.text), is_supplement]
        self._list([document.record, *about, fingerprint, self._offset, len(front), len(body)])
        self._offset += len(front) + len(body)

    def failure(self, record: str | None, reason: str) -> None:
        self._list([record, reason])

    def finish(self, parts: dict[str, str], environment: str) -> Listing:
        batches = [*self._batches, orjson.dumps(self._rows)]
        listing = seal(b"\n".join([orjson.dumps([parts, environment]), *batches]))
        self._file.write(listing + len(listing).to_bytes(_WORD))
        return Listing(batches, parts, environment)

    def _list(self, row: Row) -> None:
        self._rows.append(row)
        if len(self._rows) == _BATCH:
            self._batches.append(orjson.dumps(self._rows))
            self._rows = []


def seal(data: bytes, seed: int = 0) -> bytes:
    return xxh3_64_digest(data, seed) + data


def unseal(sealed: bytes | memoryview, seed: int = 0) -> memoryview:
    data = memoryview(sealed)[_WORD:]
    if xxh3_64_digest(data, seed) != sealed[:_WORD]:
        raise DamagedError
    return data


def read_listing(source: Source) -> Listing:
    size = int.from_bytes(_read(source, -_WORD, _WORD))
    head, *batches = bytes(unseal(_read(source, -_WORD - size, size))).split(b"\n")
    return Listing(batches, *orjson.loads(head))


def read_front(source: Source, entry: Entry) -> list[Any]:
    """Return the abstract, the opening of the text if there is no abstract, the authors and the journal."""
    front: list[Any] = orjson.loads(unseal(_read(source, entry.offset, entry.front_size), entry.fingerprint))
    return front


def read_paper(source: Source, entry: Entry) -> Paper:
    data = _read(source, entry.offset, entry.front_size + entry.body_size)
    view = memoryview(data)
    abstract = orjson.loads(unseal(view[: entry.front_size], entry.fingerprint))[0]
    unseal(view[entry.front_size :], entry.fingerprint)
    start = entry.front_size + _WORD
    end = data.index(b"\n", start)
    text, layout = str(view[end + 1 :], "utf-8"), Layout(*orjson.loads(view[start:end]))
    return Paper(entry.id, entry.title, abstract, text, entry.doi, entry.year, entry.read, entry.note, layout)


def _read(source: Source, offset: int, size: int) -> bytes:
    """Read `size` bytes at `offset`, which counts from the end if it is negative."""
    if isinstance(source, bytes):
        return source[offset:][:size] if offset < 0 else source[offset : offset + size]
    try:
        descriptor = os.open(source, _READ_FLAGS)
        try:
            if offset:
                os.lseek(descriptor, offset, os.SEEK_END if offset < 0 else os.SEEK_SET)
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    except (OSError, OverflowError) as error:
        raise DamagedError from error

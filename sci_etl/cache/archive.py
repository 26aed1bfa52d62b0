"""The cache as a JSON Lines file: one entry a line, with its checksum."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import orjson
from pydantic import TypeAdapter, ValidationError

from sci_etl.errors import UsageError
from sci_etl.files import replacing

from .backends.base import FullBackend
from .entry import FORMAT, Entry, NewerFormatError, checksum
from .inspection import batches, read_entries
from .sensitive import find_sensitive

MAX_LINE_BYTES = 16 * 2**20
_KEY = re.compile("[0-9a-f]{64}")
_TRAVELS = ("answer", "split", "weights")


@dataclass
class Exported:
    answers: int = 0
    withheld_papers: set[str] = field(default_factory=set)
    """Papers with an answer that was never stored, and so can't be replayed from the archive."""


@dataclass
class Imported:
    added: int = 0
    already_there: int = 0
    withheld: int = 0


def export_archive(backend: FullBackend, path: Path) -> Exported:
    if path.is_file() and not _is_archive(path):
        raise UsageError(f"{path} is there already and is not a cache archive. Choose another name.")
    exported = Exported()
    with replacing(path) as file:
        for entry in read_entries(backend, None):
            if entry.kind in _TRAVELS:
                payload = orjson.dumps(entry)
                file.write(b'%s,"checksum":"%s"}\n' % (payload[:-1], checksum(payload)))
                exported.answers += entry.kind == "answer"
            elif entry.kind == "withheld" and backend.get(entry.key) is None:
                exported.withheld_papers.add(entry.paper)
    return exported


def import_archive(backend: FullBackend, path: Path) -> Imported:
    """Add the entries that the cache lacks. If any line is bad, none is added."""
    imported = Imported()
    with path.open("rb") as file:
        for _ in _entries(file, path):
            pass
        file.seek(0)
        for batch in batches(_entries(file, path)):
            answers = [entry for entry in batch if entry.kind == "answer"]
            safe = {entry.slot: entry.encode() for entry in answers if not find_sensitive(entry.text)}
            added = backend.add_many(safe)
            backend.add_many({entry.slot: entry.encode() for entry in batch if entry.kind != "answer"})
            imported.added += added
            imported.already_there += len(safe) - added
            imported.withheld += len({entry.slot for entry in answers}) - len(safe)
    return imported


def _is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return b'{"key":'.startswith(file.read(7))


def _entries(file: BinaryIO, path: Path) -> Iterator[Entry]:
    adapter = TypeAdapter(Entry)
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                yield _entry(line, adapter)
            except ValueError as error:
                raise UsageError(
                    f"{path}, line {number}: {error}. Nothing was imported. "
                    "Use the file just as `sci-etl cache export` wrote it."
                ) from None


def _entry(line: bytes, adapter: TypeAdapter[Entry]) -> Entry:
    try:
        fields = orjson.loads(line)
        if fields["format"] > FORMAT:
            raise NewerFormatError("The archive", fields["format"])
        stated, entry = fields["checksum"], adapter.validate_python(fields)
    except (ValidationError, orjson.JSONDecodeError, LookupError, TypeError):
        raise ValueError("this is not a whole cache entry") from None
    entry.cached_at = datetime.fromisoformat(entry.cached_at.isoformat())
    if not (_KEY.fullmatch(entry.key) and entry.kind in _TRAVELS and entry.cached_at.tzinfo):
        raise ValueError("this is not a cache entry")
    if checksum(orjson.dumps(entry)).decode() != stated:
        raise ValueError("the entry does not match its checksum, so it was changed or damaged")
    return entry

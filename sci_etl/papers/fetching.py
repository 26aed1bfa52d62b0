"""Getting a file's papers the cheapest way: from the index, from the store by content, or by parsing it."""

import io
import os
import stat
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from xxhash import xxh3_128_hexdigest

from . import digests, limits
from .discovery import File
from .document import UnreadableError
from .formats import Format, format_of
from .progress import tick
from .store import Store, draft_of
from .stored import DamagedError, Listing, Row, Source, read_listing

if TYPE_CHECKING:
    from .workers import Workers

# Plain text of this size is parsed here in less time than a worker takes to start, by code that can't crash.
_SMALL_TEXT_BYTES = 2**19


@dataclass(slots=True)
class Contents:
    source: Source
    rows: Iterable[Row]
    """To be gone through once."""
    parts: Iterable[str] = ()


class Fetcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._workers: dict[bool, Workers] = {}
        self.texts_opened = 0
        self._environment = digests.environment()

    def start(self, file: File, *, afresh: bool = False) -> Contents | Future[Contents]:
        """Return the contents if they are quick to get, and otherwise put the file in line for a worker."""
        try:
            status = os.stat(file.path)  # noqa: PTH116
            if not afresh and (contents := self._recall(file, status)):
                return contents
            known = _checked_format(file, status)
        except (OSError, UnreadableError) as error:
            return _failure(error)
        if _is_small_text(known, status):
            self.texts_opened += 1
            return self._fetch(file, known, None, afresh)
        workers = self._started_workers()
        return workers.submit(lambda: self._fetch(file, known, workers, afresh))

    def store_ahead(self, files: list[File]) -> Future[None] | None:
        """Have a worker store small text files, so that `start` finds them. It parses any that the worker left."""
        paths = [file.path for file in files if not self._is_known(file)]
        if not paths or not self._store.folder or self._store.writable_folder() != self._store.folder:
            return None
        # Text is read faster than it can be asked about, so the run itself keeps a core.
        workers = self._started_workers(spare_a_core=True)

        def task() -> None:
            with suppress(UnreadableError):
                self._store.changes.update(workers.ask("store_texts", self._store.folder, paths))

        return workers.submit(task)

    def _is_known(self, file: File) -> bool:
        try:
            return bool(self._store.recall(file.path, os.stat(file.path)))  # noqa: PTH116
        except OSError:
            return False

    def store_text(self, file: File) -> None:
        """Store a file if it is a small text, and leave any other alone."""
        with suppress(OSError, UnreadableError):
            status = os.stat(file.path)  # noqa: PTH116
            if _is_small_text(known := _checked_format(file, status), status):
                self._fetch(file, known, None, afresh=False)

    def _started_workers(self, *, spare_a_core: bool = False) -> "Workers":
        if spare_a_core not in self._workers:
            from .workers import Workers

            self._workers[spare_a_core] = Workers(spare_a_core=spare_a_core)
        return self._workers[spare_a_core]

    def stop(self) -> None:
        """End the workers. Others start if they are needed again."""
        while self._workers:
            self._workers.popitem()[1].close()

    def _recall(self, file: File, status: os.stat_result) -> Contents | None:
        if not (known := self._store.recall(file.path, status)):
            return None
        source, row = known
        if row:
            return Contents(source, (row,))
        listing = self._listing(file, source)
        return _contents(file, source, listing) if listing else None

    def _listing(self, file: File, source: str) -> Listing | None:
        """Return a stored listing, if all else that went into it is as it was."""
        try:
            listing = read_listing(source)
        except DamagedError:
            return None
        if listing.environment not in ("", self._environment):
            return None
        unchanged = all(digests.part_digest(_part(file, part)) == digest for part, digest in listing.parts.items())
        return listing if unchanged else None

    def _fetch(self, file: File, known: Format, workers: "Workers | None", afresh: bool) -> Contents:
        try:
            status = os.stat(file.path)  # noqa: PTH116
            proof = status if digests.signature_is_proof(status) else None
            name = _stored_name(file, known)
            found = None if afresh else self._find(file, name)
            source, listing = found or self._parse(file, status, known, name, workers)
        except (OSError, UnreadableError) as error:
            return _failure(error)
        contents = _contents(file, source, listing)
        if source == f"{self._store.folder}{os.sep}{name}":
            is_plain = len(listing.batches) == 1 and not listing.parts and not listing.environment
            rows = list(listing.rows()) if is_plain else []
            self._store.remember(file.path, proof, name, rows[0] if len(rows) == 1 else None)
        return contents

    def _find(self, file: File, name: str) -> tuple[Source, Listing] | None:
        for place in self._store.places(name):
            if os.access(place, os.F_OK) and (listing := self._listing(file, place)):
                return place, listing
        return None

    def _parse(
        self, file: File, status: os.stat_result, known: Format, name: str, workers: "Workers | None"
    ) -> tuple[Source, Listing]:
        while folder := self._store.writable_folder():
            target = f"{folder}{os.sep}{name}"
            draft = draft_of(target)
            try:
                listing = _parse_to_file(file, known, draft, workers)
                _check_unchanged(file, status)
                os.replace(draft, target)  # noqa: PTH105
            except (OSError, UnreadableError) as error:
                with suppress(OSError):
                    Path(draft).unlink()
                if isinstance(error, UnreadableError):
                    raise
                self._store.refuse(folder, error)
            else:
                return target, listing
        data = _parse_to_memory(file, known, workers)
        return data, read_listing(data)


def store_texts(folder: str, paths: list[str]) -> dict[str, str]:
    """In a worker, store the small text files among `paths`, and return their entries for the index."""
    store = Store(Path(folder), indexed=False)
    fetcher = Fetcher(store)
    for path in paths:
        tick()
        fetcher.store_text(File(path, "", ".txt"))
    changes, store.changes = store.changes, {}
    store.close()
    return changes


def _is_small_text(known: Format, status: os.stat_result) -> bool:
    return known.reader == "text" and status.st_size <= _SMALL_TEXT_BYTES


def _parse_to_file(file: File, known: Format, target: str, workers: "Workers | None") -> Listing:
    if workers is None:
        from .parsing import parse

        with open(target, "wb", buffering=2**16) as output:  # noqa: PTH123
            return parse(Path(file.path), known, output)
    workers.parse(file.path, known, target)
    try:
        return read_listing(target)
    except DamagedError:
        raise OSError("what is written there does not read back") from None


def _parse_to_memory(file: File, known: Format, workers: "Workers | None") -> bytes:
    if workers:
        return workers.parse(file.path, known, None)
    from .parsing import parse

    memory = io.BytesIO()
    parse(Path(file.path), known, memory)
    return memory.getvalue()


def _stored_name(file: File, known: Format) -> str:
    # The same main.tex in another folder has other inputs, and is another paper.
    place = file.path if file.suffix == ".tex" else file.suffix
    key = xxh3_128_hexdigest(ascii((digests.content_digest(file.path), known.reader, place)).encode())
    return f"{digests.code_version()}-{key}.parsed"


def _checked_format(file: File, status: os.stat_result) -> Format:
    if not stat.S_ISREG(status.st_mode):
        raise UnreadableError("This is a pipe or a device. Save its content to a file first.")
    if not status.st_size:
        raise UnreadableError("The file is empty (0 bytes). Download or save it again.")
    known = format_of(file.path, file.suffix)
    limit = limits.MAX_EXPORT_BYTES if known.is_export else limits.MAX_PAPER_BYTES
    if status.st_size > limit:
        raise UnreadableError(f"The file is over its format's limit of {limit // 2**20:,} MB. Split or shrink it.")
    return known


def _check_unchanged(file: File, before: os.stat_result) -> None:
    with suppress(OSError):
        if digests.signature(os.stat(file.path)) == digests.signature(before):  # noqa: PTH116
            return
    raise UnreadableError("The file changed while it was being read. Run again.")


def _part(file: File, part: str) -> Path:
    return Path(os.path.normpath(Path(file.path).parent / digests.text_to_path(part)))


def _contents(file: File, source: Source, listing: Listing) -> Contents:
    return Contents(source, listing.rows(), [str(_part(file, part)) for part in listing.parts])


def _failure(error: OSError | UnreadableError) -> Contents:
    if isinstance(error, OSError):
        return Contents(b"", [[None, f"The file can't be opened ({error.strerror}). Check it and its permissions."]])
    return Contents(b"", [[None, str(error)]])

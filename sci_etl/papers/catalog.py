"""The papers under some paths: found, read, stored, and grouped into studies."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from sci_etl.errors import UsageError

from .discovery import File, discover, suffix_of, unique
from .document import Depth, UnreadableError
from .duplicates import Studies, has_only_copies, precedence
from .entry import Citation, Entry, Study, Unreadable
from .fetching import Contents, Fetcher
from .formats import EXPORT_SUFFIXES
from .paper import Paper
from .store import Store, clear_store
from .stored import DamagedError, Source, read_front, read_paper

__all__ = ["Catalog", "Citation", "Entry", "Study", "Unreadable", "clear_store", "read_papers"]

T = TypeVar("T")
Pause = Future[Any] | None
"""What reading yields between results: a file to wait for, or None where other work may have a turn."""

_TURN_SECONDS = 0.005
_TEXT_BATCH = 64
_RECORDS_PER_FILE = 2**32
_DEPTHS = {depth: depth for depth in get_args(Depth)}
"""One copy of each word serves a million entries."""


class Catalog:
    """Use it as a context manager. Raises `UsageError` if a path is missing or there are no papers.

    `store` is the folder for parsed text, `skip` names what is never read, and `limit` keeps the first papers only.
    """

    def __init__(
        self, paths: Sequence[Path], *, store: Path | None = None, skip: Sequence[Path] = (), limit: int | None = None
    ) -> None:
        found = discover(paths, [*skip, store] if store else skip)
        if not found.files and not found.unreadable:
            others = f" Passed over: {', '.join(sorted(found.ignored))}." if found.ignored else ""
            raise UsageError(
                f"There are no papers in {', '.join(map(str, paths))}.{others} "
                "Add full texts (such as PDF, XML or DOCX) or database exports (such as RIS or CSV)."
            )
        self.files, self.ignored, self.unreadable = found.files, found.ignored, found.unreadable
        self.files_total, self.files_done, self.papers_found = len(self.files), 0, 0
        self.left_out = False
        self._limit = limit
        self._quotas: dict[str, int] = {}
        self._ranks = {file.path: rank for rank, file in enumerate(self.files)}
        self._ids = {file.id for file in self.files}
        self._store = Store(store)
        self._fetcher = Fetcher(self._store)
        self._mender = Fetcher(self._store)  # With workers of its own, it does not wait behind the other files.
        self._started: dict[str, Contents | Future[Contents]] = {}
        self._sources: dict[str, Source] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._fetcher.stop()
        self._mender.stop()
        self._store.close()

    async def studies(self) -> AsyncIterator[Study]:
        """Yield each study once, as soon as its lead is certain. When this ends, all are final."""
        turn_ends = time.monotonic() + _TURN_SECONDS
        try:
            for step in self._studies():
                if isinstance(step, Study):
                    yield step
                elif step is not None:
                    await asyncio.wrap_future(step)
                if time.monotonic() > turn_ends:
                    await asyncio.sleep(0)
                    turn_ends = time.monotonic() + _TURN_SECONDS
        finally:
            self._fetcher.stop()
        self._store.put_index_away()

    def papers(self) -> Iterator[Paper | Unreadable]:
        """Yield every paper in path order, duplicates too, without an event loop."""
        yield from self.unreadable.copy()
        for step in self._in_path_order():
            if isinstance(step, Entry):
                yield self.load(step)
            elif isinstance(step, Unreadable):
                yield step

    def load(self, entry: Entry) -> Paper:
        """Return the whole paper. Raises `UnreadableError` if its stored text is lost and its file has changed."""
        return self._read(read_paper, entry)

    def load_front(self, entry: Entry) -> Paper:
        """Return the title and abstract or, where there is no abstract, the opening of the text."""
        abstract, opening, _, _ = self._read(read_front, entry)
        return Paper(entry.id, entry.title, abstract, opening, entry.doi, entry.year, entry.read, entry.note)

    def citation(self, entry: Entry) -> Citation:
        abstract, _, authors, journal = self._read(read_front, entry)
        return Citation(authors, journal, abstract)

    def _read(self, read: Callable[[Source, Entry], T], entry: Entry) -> T:
        try:
            return read(self._sources[entry.path], entry)
        except DamagedError:
            self._store.warn(f"The stored text of {entry.id} is missing or damaged, so the file is parsed again.")
        fresh = self._mender.start(File(entry.path, entry.id, suffix_of(entry.path)), afresh=True)
        self._sources[entry.path] = (fresh if isinstance(fresh, Contents) else fresh.result()).source
        try:
            return read(self._sources[entry.path], entry)
        except DamagedError:
            raise UnreadableError("The file changed during the run. Run again.") from None

    def _studies(self) -> Iterator[Study | Pause]:
        yield from self._settle_files()
        others = [file for file in self.files if file.suffix != ".pdf"]
        # The order is fixed by content, and has the slowest files last.
        pdfs = sorted((file for file in self.files if file.suffix == ".pdf"), key=_size)
        # The largest goes first to a worker all the same, or the others would be idle while it ends the run.
        yield from self._start([*others, *pdfs[-1:], *pdfs])
        studies = Studies(self.load)
        waiting: list[Entry] = []
        for step in self._entries(others):
            if not isinstance(step, Entry):
                yield None if isinstance(step, Unreadable) else step
            elif not has_only_copies(step):
                waiting.append(step)
                yield None
            elif study := studies.admit(step):
                study.final = True
                yield study
        founded = []
        waiting.sort(key=precedence)
        for entry in waiting:
            if study := studies.admit(entry, may_lead=True):
                founded.append(study)
            yield None
        for study in sorted(founded, key=lambda study: study.lead.order):
            study.final = not pdfs
            yield study
        for step in self._entries(pdfs):
            if not isinstance(step, Entry):
                yield None if isinstance(step, Unreadable) else step
            elif study := studies.admit(step):
                founded.append(study)
                yield study
        for study in founded:
            study.final = True

    def _in_path_order(self) -> Iterator[Entry | Unreadable | Pause]:
        yield from self._settle_files()
        yield from self._start(self.files)
        yield from self._entries(self.files)

    def _settle_files(self) -> Iterator[Pause]:
        """Drop the files that are parts of a LaTeX paper, and those past the limit."""
        sources = [file for file in self.files if file.suffix == ".tex"]
        yield from self._start(sources)
        parts: set[str] = set()
        for file in sources:
            yield self._pending(file)
            if file.path not in parts:  # Of files that include each other, one stays.
                parts |= set(self._contents(file).parts) - {file.path}
        self.files = [file for file in self.files if file.path not in parts]
        if self._limit is not None:
            yield from self._apply_limit(self._limit)
        self.files_total = len(self.files)

    def _apply_limit(self, room: int) -> Iterator[Pause]:
        for file in self.files:
            if room <= 0:
                break
            count = 1
            if file.suffix in EXPORT_SUFFIXES:
                yield self._pending(file)
                contents = self._contents(file)
                contents.rows = list(islice(contents.rows, room + 1))
                count = len(contents.rows)
            self._quotas[file.path] = min(count, room)
            room -= count
        self.left_out = room < 0 or len(self._quotas) < len(self.files)
        self.files = self.files[: len(self._quotas)]

    def _start(self, files: Iterable[File]) -> Iterator[None]:
        """Keep the workers busy ahead of need. Plain text is read when its turn comes."""
        for file in files:
            if file.suffix != ".txt":
                self._pending(file)
                yield None

    def _store_ahead(self, files: list[File], batches: dict[str, Future[None]]) -> Iterator[None]:
        """Leave text to the workers once it proves to be much. `batches` gets each batch under its first path."""
        texts = [file for file in files if file.suffix == ".txt"]
        for start in range(0, len(texts), _TEXT_BATCH):
            if batch := self._fetcher.store_ahead(texts[start : start + _TEXT_BATCH]):
                batches[texts[start].path] = batch
            yield None

    def _pending(self, file: File) -> Future[Contents] | None:
        if (started := self._started.get(file.path)) is None:
            started = self._started[file.path] = self._fetcher.start(file)
        return None if isinstance(started, Contents) else started

    def _contents(self, file: File) -> Contents:
        started = self._started[file.path]
        return started if isinstance(started, Contents) else started.result()

    def _entries(self, files: list[File]) -> Iterator[Entry | Unreadable | Pause]:
        batches: dict[str, Future[None]] | None = None
        for place, file in enumerate(files):
            if batches is None and self._fetcher.texts_opened > _TEXT_BATCH // 8:
                batches = {}
                yield from self._store_ahead(files[place + 2 * _TEXT_BATCH :], batches)
            if batches and (batch := batches.pop(file.path, None)):
                yield batch
                batch.result()
            if pending := self._pending(file):
                yield pending
            contents = self._contents(file)
            del self._started[file.path]
            self._sources[file.path] = contents.source
            first = self._ranks[file.path] * _RECORDS_PER_FILE
            for number, (record, *fields) in enumerate(islice(contents.rows, self._quotas.get(file.path)), 1):
                self.papers_found += 1
                name = file.id if record is None and number == 1 else self._record_id(file, record, number)
                if len(fields) > 1:
                    entry = Entry(name, file.path, first + number, record is not None, *fields)
                    entry.read = _DEPTHS[entry.read]
                    yield entry
                else:
                    self.unreadable.append(Unreadable(name, fields[0], file.path))
                    yield self.unreadable[-1]
            self.files_done += 1

    def _record_id(self, file: File, record: str | None, number: int) -> str:
        name = f"{file.id}#{record or number}"
        return unique(f"{name}~{number}" if name in self._ids else name, self._ids)


def _size(file: File) -> int:
    try:
        return os.stat(file.path).st_size  # noqa: PTH116
    except OSError:
        return 0


def read_papers(paths: Sequence[Path]) -> Iterator[Paper | Unreadable]:
    """Yield every paper under `paths` in path order, duplicates too, and keep nothing."""
    with Catalog(paths) as catalog:
        yield from catalog.papers()

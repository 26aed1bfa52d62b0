"""The parsed-text folder: one stored form for each file's content, and an index that spares opening the file.

Stored forms are renamed into place whole and the index is only a hint, so processes share the folder without locks.
"""

import logging
import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path

import orjson

from .digests import code_version, path_to_text, signature, text_to_path
from .stored import DamagedError, Row, seal, unseal

logger = logging.getLogger(__name__)

_INDEX = "parsed.index"
_OURS = re.compile(r"(?:[0-9a-f]{16}-[0-9a-f]{32}\.parsed|parsed\.index)(?:\.\d+-\d+)?")
_ORPHAN_SECONDS = 7 * 24 * 3600


class Store:
    def __init__(self, folder: Path | None, *, indexed: bool = True) -> None:
        self.folder = None if folder is None else str(folder.absolute())
        self._spare: str | None = None
        self._refused: set[str] = set()
        self._lock = threading.RLock()
        self._warned = False
        self._index = self._read_index() if indexed else {}
        """Each file's stored name, signature and row, as JSON: a quarter of the memory that they take as lists."""
        self.changes: dict[str, str] = {}
        """What this run adds to the index."""

    def recall(self, path: str, status: os.stat_result) -> tuple[str, Row | None] | None:
        """Return where an unchanged file is stored and, if it is one plain paper, its row."""
        key = path_to_text(path)
        if line := self.changes.get(key) or self._index.get(key):
            name, signed, row = orjson.loads(line)
            if signed == signature(status):
                return f"{self.folder}{os.sep}{name}", row
        return None

    def remember(self, path: str, status: os.stat_result | None, name: str, row: Row | None) -> None:
        """Note where a file is stored. Without a `status` to trust, the next run checks the file's content."""
        line = orjson.dumps([name, status and signature(status), row]).decode()
        if self._index.get(path_to_text(path)) != line:
            self.changes[path_to_text(path)] = line

    def places(self, name: str) -> list[str]:
        return [f"{folder}{os.sep}{name}" for folder in (self.folder, self._spare) if folder]

    def writable_folder(self) -> str | None:
        """Return the folder itself, else a temporary one, else None: text then stays in memory."""
        with self._lock:
            if self.folder and self.folder not in self._refused:
                if not os.access(self.folder, os.F_OK):
                    with suppress(OSError):  # The first write reports it.
                        Path(self.folder).parent.mkdir(0o700, parents=True, exist_ok=True)
                        Path(self.folder).mkdir(0o700)
                return self.folder
            if self._spare is None:
                import tempfile

                with suppress(OSError):
                    self._spare = tempfile.mkdtemp(prefix="sci-etl-")
            return None if self._spare in self._refused else self._spare

    def refuse(self, folder: str, error: OSError) -> None:
        self._refused.add(folder)
        self.warn(f"Parsed text can't be saved in {folder} ({error.strerror or error}), so the next run parses again.")

    def warn(self, message: str) -> None:
        with self._lock:
            if not self._warned:
                logger.warning(message)
            self._warned = True

    def close(self) -> None:
        if self._spare:
            import shutil

            shutil.rmtree(self._spare, ignore_errors=True)
        self.put_index_away()

    def put_index_away(self) -> None:
        """Save the index and free its memory, once every file has been looked up."""
        self._index = {}
        if self.folder and self.changes and self.folder not in self._refused:
            try:
                self._save(Path(self.folder))
            except OSError as error:
                self.refuse(self.folder, error)

    def _read_index(self) -> dict[str, str]:
        if self.folder is None:
            return {}
        try:
            version, index = orjson.loads(unseal(Path(self.folder, _INDEX).read_bytes()))
        except OSError:
            return {}
        except DamagedError:
            self.warn(f"The index of parsed text in {self.folder} is damaged, and is being rebuilt.")
            return {}
        return dict(index) if version == code_version() else {}

    def _save(self, folder: Path) -> None:
        changes, self.changes = self.changes.copy(), {}
        index = self._read_index()  # Another run may have added to it.
        replaced = {_name_in(index[path]) for path in changes if path in index}
        index = {path: line for path, line in index.items() if os.access(text_to_path(path), os.F_OK)} | changes
        draft = Path(draft_of(str(folder / _INDEX)))
        try:
            draft.write_bytes(seal(orjson.dumps([code_version(), index])))
            draft.replace(folder / _INDEX)
        finally:
            draft.unlink(missing_ok=True)
        _sweep(folder, {_INDEX, *map(_name_in, index.values())}, replaced)


def _name_in(line: str) -> str:
    return str(orjson.loads(line)[0])


def draft_of(target: str) -> str:
    """Return the name under which this thread writes `target` before it is whole."""
    return f"{target}.{os.getpid()}-{threading.get_ident()}"


def _sweep(folder: Path, used: set[str], replaced: set[str]) -> None:
    """Remove outdated text. Text of no known file may be a moved file's or another run's, and stays for a week."""
    for name in filter(_OURS.fullmatch, set(os.listdir(folder)) - used):  # noqa: PTH208
        outdated = name in replaced or not name.startswith((code_version(), _INDEX))
        with suppress(OSError):
            if outdated or time.time() - (folder / name).stat().st_mtime > _ORPHAN_SECONDS:
                (folder / name).unlink()


def clear_store(store: Path) -> None:
    """Remove the parsed text in `store`, and no file that sci-etl did not write."""
    if store.is_dir():
        for path in store.iterdir():
            if _OURS.fullmatch(path.name):
                path.unlink(missing_ok=True)
        with suppress(OSError):
            store.rmdir()

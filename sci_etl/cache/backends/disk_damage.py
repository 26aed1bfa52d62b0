"""Setting a corrupt database aside, and saving what can still be read from it."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

_MOST_FAILED_READS = 2000
# These say something about the machine, not about the file.
_PASSING = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_INTERRUPT,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


def is_damage(error: BaseException) -> bool:
    if isinstance(error, sqlite3.DatabaseError):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF not in _PASSING
    # diskcache keeps its settings in the database, and trusts them.
    return isinstance(error, ValueError | TypeError | LookupError | AttributeError | MemoryError)


def set_aside(database: Path) -> Path:
    """Move the database into a new folder beside it, and return its new path."""
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("damaged-%Y-%m-%d-"), dir=database.parent))
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{database}{suffix}").rename(folder / f"{database.name}{suffix}")
    return folder / database.name


def salvage(database: Path) -> Iterator[dict[str, bytes]]:
    """Yield the readable rows in batches. Their checksums will tell which of them are whole."""
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        db.execute("PRAGMA writable_schema = ON")  # Or a file that was cut short is refused outright.
        position = failures = step = 0
        while failures < _MOST_FAILED_READS:
            rows: dict[str, bytes] = {}
            start = position
            try:
                for rowid, key, value in db.execute(
                    "SELECT rowid, key, value FROM Cache WHERE rowid > ? AND mode = 1 ORDER BY rowid LIMIT 1000",
                    (start,),
                ):
                    position = max(position + 1, min(rowid, position + 10**6))
                    if isinstance(key, str) and isinstance(value, bytes):
                        rows[key] = value
                if position == start:
                    return
            except sqlite3.DatabaseError:
                failures += 1
                step = 1 if rows else step + 1
                position += step
            yield rows

"""The default cache: a diskcache folder."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import orjson

from sci_etl.files import make_private_folder, write_atomically

from ..entry import FORMAT, NOTE_PREFIX, NewerFormatError
from .base import CorruptCacheError, FullBackend
from .disk_damage import is_damage, salvage, set_aside

T = TypeVar("T")

LOCK_SECONDS = 2.0
_AFTER_ANY_KEY = "\U0010ffff"
_COUNTERS = "CREATE TABLE IF NOT EXISTS Counters (name TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID"
_DELETE_TRIGGERS = ("Settings_count_delete", "Settings_size_delete")
# A row that is not plain bytes, such as a pickle, reads as an empty value: a damaged entry.
_VALUE = "CASE WHEN mode = 1 AND typeof(value) = 'blob' THEN value ELSE x'' END"


class DiskBackend(FullBackend):
    """Entries are written through diskcache, and read with SQL.

    Opening diskcache writes to its database, so reading through it would fail on a cache that is locked or read-only.
    """

    faults = (CorruptCacheError, sqlite3.Error, TimeoutError)

    def __init__(self, folder: str | Path, *, read_only: bool = False) -> None:
        self.location = str(folder)
        self._folder = Path(folder).expanduser().absolute()
        self._path = self._folder / "cache.db"
        self._read_only = read_only
        self._lock = RLock()
        self._db: sqlite3.Connection | None = None
        self._diskcache: Any = None
        self._inode = 0
        self._has_counters = False
        self._refuse_newer_format()

    def get(self, key: str) -> bytes | None:
        rows = self._select(f"SELECT {_VALUE} FROM Cache WHERE key = ? AND raw = 1", (key,))
        return rows[0][0] if rows else None

    def set(self, key: str, value: bytes) -> None:
        self._write(lambda cache: cache.set(key, value))

    def add_many(self, values: Mapping[str, bytes]) -> int:
        return self._write(lambda cache: int(cache.add_many(values))) if values else 0

    def delete_many(self, keys: Collection[str]) -> None:
        if keys:
            self._write(lambda cache: cache.delete_many(keys))

    def clear(self) -> None:
        # Emptied in place: a run that has the file open would otherwise go on writing to a deleted one.
        if self._path.exists():
            with suppress(CorruptCacheError):
                self._guarded(lambda: _empty(self._writable()), keep_answers=False)
            self.close()

    def count(self) -> int:
        rows = self._select(
            "SELECT value - (SELECT count(*) FROM Cache WHERE key >= ? AND key < ?) FROM Settings WHERE key = 'count'",
            (NOTE_PREFIX, NOTE_PREFIX + _AFTER_ANY_KEY),
        )
        return int(rows[0][0]) if rows else 0

    def scan(self, prefix: str = "") -> Iterator[tuple[str, bytes]]:
        # A whole scan goes in the order of the file, which is several times faster than that of the keys.
        order, where = ("key", "key >= ? AND key < ?") if prefix else ("rowid", "+key >= ? AND +key < ?")
        query = f"SELECT {order}, key, {_VALUE} FROM Cache WHERE {order} > ? AND {where} ORDER BY {order} LIMIT 5000"
        after: str | int = "" if prefix else 0
        while rows := self._select(query, (after, prefix, prefix + _AFTER_ANY_KEY)):
            after = rows[-1][0]
            yield from ((key, value) for _, key, value in rows)

    def size(self) -> int:
        return sum(file.stat().st_size for file in (self._path, Path(f"{self._path}-wal")) if file.exists())

    def add_counts(self, amounts: Mapping[str, int]) -> None:
        rows = ", ".join(["(?, ?)"] * len(amounts))
        upsert = f"INSERT INTO Counters VALUES {rows} ON CONFLICT DO UPDATE SET value = value + excluded.value"
        if amounts:
            self._guarded(lambda: self._writable().execute(upsert, [part for item in amounts.items() for part in item]))

    def counts(self) -> dict[str, int]:
        if not self._select("SELECT 1 FROM sqlite_master WHERE name = 'Counters'"):
            return {}
        return dict(
            self._select("SELECT name, value FROM Counters WHERE typeof(name) || typeof(value) = 'textinteger'")
        )

    def drop_counts(self, names: Collection[str]) -> None:
        delete = "DELETE FROM Counters WHERE name IN (SELECT value FROM json_each(?))"
        if names:
            self._guarded(lambda: self._writable().execute(delete, (orjson.dumps(list(names)).decode(),)))

    def check(self) -> None:
        # A damaged index can lead two keys to one row, where each answer would overwrite the other for ever.
        def check() -> None:
            if self._db and (finding := self._db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(finding)

        self._guarded(check)

    def close(self) -> None:
        with self._lock:
            for connection in (self._diskcache, self._db):
                if connection is not None:
                    connection.close()
            self._db = self._diskcache = None
            self._has_counters = False

    def _refuse_newer_format(self) -> None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            if (version := orjson.loads((self._folder / "format.json").read_bytes())["format"]) > FORMAT:
                raise NewerFormatError(f"The cache in {self.location}", version)

    def _select(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        def select() -> list[Any]:
            db = self._db or self._connect()
            return db.execute(query, parameters).fetchall() if db else []

        return self._guarded(select)

    def _write(self, change: Callable[[Any], T]) -> T:
        from diskcache import Timeout

        try:
            return self._guarded(lambda: change(self._writer()))
        except Timeout:
            raise TimeoutError("the database is locked or read-only") from None

    def _connect(self) -> sqlite3.Connection | None:
        """Return the connection, or None while there is no cache to connect to."""
        if not self._path.exists():
            return None
        self._inode = self._path.stat().st_ino
        try:
            self._db = self._open("mode=rw")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
                raise
            self._db = self._open("immutable=1")  # In a read-only folder SQLite can't make its lock file.
        return self._db

    def _open(self, mode: str) -> sqlite3.Connection | None:
        uri = f"{self._path.as_uri()}?{mode}"
        db = sqlite3.connect(uri, LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        found = None
        try:
            found = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'Cache'").fetchone()
            db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -6000")
        finally:
            if not found:
                db.close()
        return db if found else None

    def _writer(self) -> Any:
        if self._diskcache is None:
            from .disk_writer import Writer

            make_private_folder(self._folder)
            if not (marker := self._folder / "format.json").exists():
                write_atomically(marker, orjson.dumps({"format": FORMAT}))
            if db := self._db or self._connect():
                # diskcache would wait a minute for a lock while it opens.
                db.executescript("BEGIN IMMEDIATE; ROLLBACK")
            self._diskcache = Writer(self._folder, LOCK_SECONDS)
        return self._diskcache

    def _writable(self) -> sqlite3.Connection:
        db = self._db or self._connect()
        if db is None:
            self._writer()
            db = self._connect()
            assert db is not None
        if not self._has_counters:
            db.execute(_COUNTERS)
            self._has_counters = True
        return db

    def _guarded(self, operation: Callable[[], T], *, keep_answers: bool = True) -> T:
        with self._lock:
            try:
                return operation()
            except Exception as error:
                if not is_damage(error):
                    raise
                raise CorruptCacheError(f"the database is corrupt ({error}){self._recover(keep_answers)}") from None

    def _recover(self, keep_answers: bool) -> str:
        """Replace the corrupt database with a new one, and say what was done."""
        self.close()
        if self._read_only:
            return "; `sci-etl run` will set it aside and save what it can, and `sci-etl cache clear` starts afresh"
        if not self._path.exists() or self._inode not in (0, self._path.stat().st_ino):
            return "; another run has replaced it"
        old = set_aside(self._path)
        saved = sum(map(self._writer().add_many, salvage(old) if keep_answers else ()))
        return f"; it was set aside in {old.parent}, and {saved:,} entries were saved from it"


def _empty(db: sqlite3.Connection) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        # While diskcache's triggers keep its totals, SQLite deletes row by row.
        triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE name IN (?, ?)", _DELETE_TRIGGERS).fetchall()
        for name, _ in triggers:
            db.execute(f"DROP TRIGGER {name}")
        db.execute("DELETE FROM Cache")
        db.execute("DELETE FROM Counters")
        db.execute("UPDATE Settings SET value = 0 WHERE key IN ('count', 'size')")
        for _, definition in triggers:
            db.execute(definition)
    db.execute("VACUUM")

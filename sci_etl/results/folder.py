"""Replacing a results folder's files as one set.

New files are written to `.staging`, which is renamed to `.ready` once they are all there. They then move into place,
`run.json` last. So after a kill, the next run drops `.staging` and finishes what is left in `.ready`.
"""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from sci_etl.errors import UsageError

from .manifest import MANIFEST, any_edited

FILES = [
    "papers.csv",
    "entities.csv",
    "unverified.csv",
    "entities.jsonl",
    "needs_full_text.csv",
    "included.ris",
    "report.html",
    MANIFEST,
]
READY = ".ready"
_STAGING = ".staging"
_LOCK_WAIT_SECONDS = 600


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for any other run that is writing here."""
    # SQLite's lock is portable, ends with its process, and costs no import at start-up.
    with closing(sqlite3.connect(folder / ".lock", timeout=0.2, isolation_level=None)) as lock:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while _is_busy(lock):
            if time.monotonic() > deadline:
                raise UsageError(f"Another run is writing to {folder}. Let it finish, or choose a folder with --out.")
        yield


def _is_busy(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        # Some cluster file systems have no locks, and results must still be written there.
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def check_replaceable(folder: Path) -> None:
    """Raise OSError for a file that can't be replaced, such as one that is open in Excel on Windows."""
    for name in FILES:
        if (folder / name).exists():
            (folder / name).open("r+b").close()


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    staged = folder / _STAGING
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    try:
        yield staged
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def publish(staged: Path, *, keep: bool) -> Path | None:
    """Move the staged files into place. Return where the old ones were kept: if asked, or if they were edited."""
    folder = staged.parent
    check_replaceable(folder)
    kept = _keep(folder, staged) if keep or any_edited(folder, FILES) else None
    staged.rename(folder / READY)
    _move_in(folder)
    return kept


def finish_killed_write(folder: Path) -> Path | None:
    """Complete the set that a killed run was moving in. Return where files edited since then were kept."""
    if not (folder / READY).exists():
        return None
    waiting = [name for name in FILES if (folder / READY / name).exists()]
    with staging(folder) as staged:
        kept = _keep(folder, staged) if any_edited(folder, waiting) else None
    _move_in(folder)
    return kept


def _move_in(folder: Path) -> None:
    for name in FILES:
        if (folder / READY / name).exists():
            (folder / READY / name).replace(folder / name)
    shutil.rmtree(folder / READY)


def _keep(folder: Path, staged: Path) -> Path:
    copy = staged / "previous"
    copy.mkdir()
    for name in FILES:
        if (folder / name).exists():
            shutil.copyfile(folder / name, copy / name)
    dated = folder / "previous" / time.strftime("%Y-%m-%d_%H%M%S")
    dated.parent.mkdir(exist_ok=True)
    candidates = (dated.with_name(f"{dated.name}_{number}") if number > 1 else dated for number in count(1))
    return copy.rename(next(path for path in candidates if not path.exists()))

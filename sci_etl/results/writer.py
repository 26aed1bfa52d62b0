"""Outcomes in, a results folder out."""

import errno
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sci_etl.errors import UsageError

from . import tables
from .folder import FILES, check_replaceable, finish_killed_write, locked, publish, staging
from .manifest import MANIFEST, any_edited, is_complete, read_manifest, write_manifest
from .outcome import Outcome
from .report import write_report
from .tables import Citation


@dataclass(frozen=True, slots=True)
class Written:
    written: bool
    """False when the run settled no paper and earlier results were left alone."""
    kept_previous: Path | None = None
    """Where the replaced files were kept, if they were edited by hand, or complete while these are not."""


def check_folder(folder: Path) -> None:
    """Raise UsageError if results could not be written to `folder`. Nothing is left behind."""
    with _explained(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        probe = nearest / ".sci-etl-probe"
        probe.touch()
        probe.unlink(missing_ok=True)
        check_replaceable(folder)


def write_results(
    folder: Path,
    outcomes: Sequence[Outcome],
    summary: Mapping[str, Any],
    *,
    fields: Sequence[str],
    citations: Callable[[Outcome], Citation],
) -> Written:
    """Replace the results in `folder`. Raises UsageError, with the old files whole, if it can't."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            kept = finish_killed_write(folder)
            if not _settles_any(outcomes) and any((folder / name).exists() for name in FILES):
                return Written(written=False, kept_previous=kept)
            with staging(folder) as staged:
                _write_files(staged, outcomes, summary, tables.name_columns(fields, outcomes), citations)
                loses_ground = not is_complete(summary) and _holds_complete_results(folder)
                return Written(written=True, kept_previous=publish(staged, keep=loses_ground) or kept)


def _write_files(
    staged: Path,
    outcomes: Sequence[Outcome],
    summary: Mapping[str, Any],
    columns: tables.Columns,
    citations: Callable[[Outcome], Citation],
) -> None:
    tables.write_papers(staged / "papers.csv", outcomes)
    tables.write_entities(staged / "entities.csv", outcomes, columns)
    tables.write_unverified(staged / "unverified.csv", outcomes, columns)
    tables.write_typed_entities(staged / "entities.jsonl", outcomes, columns)
    tables.write_needs_full_text(staged / "needs_full_text.csv", outcomes)
    tables.write_included(staged / "included.ris", outcomes, citations)
    write_report(staged / "report.html", outcomes, summary, columns, shown_from=staged.parent)
    write_manifest(staged, {**summary, "columns": list(columns.values())})


def _settles_any(outcomes: Sequence[Outcome]) -> bool:
    # A person's decisions need no model, so they don't show that a run with pending papers got anywhere.
    stalled = any(outcome.status == "pending" for outcome in outcomes)
    return any(outcome.status in ("included", "excluded") and not (stalled and outcome.decided) for outcome in outcomes)


def _holds_complete_results(folder: Path) -> bool:
    return (folder / MANIFEST).exists() and not any_edited(folder, [MANIFEST]) and is_complete(read_manifest(folder))


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise UsageError(f"Can't write the results to {folder}: {_cause(error)} No answer is lost.") from error


def _cause(error: OSError | sqlite3.Error) -> str:
    if not isinstance(error, OSError):
        return "the folder is read-only, or its disk is full. Choose another folder with --out."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full. Free some space, then run again."
    name = Path(error.filename or "").name
    if isinstance(error, PermissionError) and name in FILES:
        return f"{name} is open in another program, such as Excel, or is read-only. Close it, then run again."
    if isinstance(error, IsADirectoryError):
        return f"{name} is a folder. Move it away, then run again."
    if isinstance(error, FileExistsError | NotADirectoryError):
        return "a file is in the way. Move it, or choose another folder with --out."
    return f"{error.strerror or error}. Choose another folder with --out."

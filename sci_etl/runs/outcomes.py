"""Jobs, duplicates and unreadable files, as one outcome for each paper."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter

from sci_etl.papers.catalog import Catalog, Entry, Unreadable
from sci_etl.pipeline import Job
from sci_etl.results.decisions import Decision
from sci_etl.results.outcome import Outcome, Status

NOT_READ = "not read, because the run stopped"
FROM_ABSTRACT = "from an abstract"


def gather_outcomes(
    jobs: Sequence[Job],
    catalog: Catalog,
    on_unreadable: Mapping[str, Decision | None],
    *,
    second_screen: bool,
    all_read: bool,
) -> list[Outcome]:
    mixed = any(job.read == "full_text" and job.status == "included" for job in jobs)
    names = {file.path: file.id for file in catalog.files}
    placed = [
        (names[entry.path], entry.order, outcome)
        for job in jobs
        for entry, outcome in _of_job(job, second_screen=second_screen, mixed=mixed)
    ]
    others = [_of_unreadable(file, on_unreadable.get(file.id)) for file in catalog.unreadable]
    if not all_read:
        seen = {outcome.path for outcome in others} | {outcome.path for _, _, outcome in placed}
        others += (Outcome(name, "pending", NOT_READ, path=path) for path, name in names.items() if path not in seen)
    placed += ((names.get(outcome.path, outcome.paper), sys.maxsize, outcome) for outcome in others)
    return [outcome for _, _, outcome in sorted(placed, key=itemgetter(0, 1))]


def _of_job(job: Job, *, second_screen: bool, mixed: bool) -> Iterator[tuple[Entry, Outcome]]:
    kept = job.study.kept
    outcome = _of_entry(kept, job.status, job.problem if job.status == "pending" else job.reason)
    outcome.read, outcome.decided, outcome.from_cache = job.read, job.decision is not None, job.from_cache
    outcome.flags, outcome.rows, outcome.unverified = job.flags, job.rows, job.unverified
    if job.status == "excluded":
        outcome.excluded_at = job.stage
    if kept.note:
        outcome.reason += f" ({kept.note.rstrip('.')}.)"
    if job.status == "included" and kept.read != "full_text":
        if second_screen and not job.decision:
            outcome.flags = (*job.flags, "no full text for the second screen")
        if mixed:
            outcome.rows = [replace(row, flags=(*row.flags, FROM_ABSTRACT)) for row in job.rows]
            outcome.unverified = [replace(row, flags=(*row.flags, FROM_ABSTRACT)) for row in job.unverified]
    yield kept, outcome
    for entry in job.study.duplicates:
        duplicate = _of_entry(entry, "duplicate", f"A duplicate of {kept.id}: {entry.why}.")
        duplicate.duplicate_of = kept.id
        yield entry, duplicate


def _of_unreadable(file: Unreadable, decision: Decision | None) -> Outcome:
    if decision is None:
        return Outcome(file.id, "unreadable", file.reason, path=file.path)
    if decision.include:  # Its rows are still missing from the table, so it is not settled.
        return Outcome(file.id, "unreadable", f"Included in decisions.csv, but not read. {file.reason}", path=file.path)
    return Outcome(file.id, "excluded", decision.reason, excluded_at="decision", decided=True, path=file.path)


def _of_entry(entry: Entry, status: Status, reason: str) -> Outcome:
    return Outcome(
        entry.id,
        status,
        reason,
        entry.title,
        entry.doi,
        entry.year,
        has_full_text=entry.read == "full_text",
        path=entry.path,
        digest=f"{entry.fingerprint:x}",
    )

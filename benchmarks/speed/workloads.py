"""What is timed, and the checks that a run must pass for its time to count."""

from __future__ import annotations

import csv
import hashlib
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson

from sci_etl.cache.entry import checksum

from .endpoint import DELAY, Endpoint
from .papers import Papers, Row, pdf_papers, text_papers
from .process import Run, RunError, measure
from .results import Line, Results, duration
from .tools import DRIVERS, HAS_CACHE, OURS, READS_PDFS, SCI_ETL, installed, prepare_run

_CORE = "sci-etl-core"
_SETUP_LIMIT = 900


@dataclass(frozen=True)
class Bench:
    work: Path
    tools: list[str]
    repeats: int
    limit: float
    pdfs: Path | None
    endpoint: Endpoint
    results: Results

    def empty_project(self, name: str) -> Path:
        project = self.work / "projects" / name
        shutil.rmtree(project, ignore_errors=True)
        project.mkdir(parents=True)
        return project

    def attempt(self, line: Line, tool: str, action: Callable[[], Run]) -> bool:
        try:
            run = action()
        except RunError as error:
            self.note([line], tool, str(error))
            return False
        self.results.record(line, tool, run)
        detail = f", {run.cpu_seconds:.2f} s of CPU, {run.megabytes:.0f} MB" if run.megabytes else ""
        detail += f", {run.requests:,} requests, {run.peak_in_flight} in flight" if run.requests else ""
        print(f"{line.work}: {tool}: {duration(run.seconds)}{detail}", file=sys.stderr)
        return True

    def note(self, lines: list[Line], tool: str, note: str) -> None:
        for line in lines:
            self.results.record(line, tool, note)
            print(f"{line.work}: {tool}: {note}", file=sys.stderr)

    def review(self, tool: str, project: Path, papers: Papers, concurrency: int, *, cold: bool) -> Run:
        """One checked run of both stages."""
        shutil.rmtree(project / "results", ignore_errors=True)
        command = prepare_run(tool, self.work, project, papers.folder, self.endpoint.url(tool), concurrency)
        time.sleep(DELAY)  # A run that was stopped may have left requests in flight.
        self.endpoint.take_counts()
        run, _ = measure(command, project, self.limit)
        counts = self.endpoint.take_counts()
        run.requests, run.peak_in_flight = counts["screening"] + counts["extraction"], counts["peak"]
        rows = _read_rows(project / "results/entities.csv")
        if sorted(rows) != sorted(papers.rows):
            raise RunError(
                f"wrong table: {len(rows)} rows, with {len(papers.rows & set(rows))} of {len(papers.rows)} due"
            )
        if counts["screening"] < papers.count if cold else run.requests:
            raise RunError(f"wrong work: {counts['screening']} screenings and {counts['extraction']} extractions")
        if run.peak_in_flight > concurrency:
            raise RunError(f"{run.peak_in_flight} requests in flight")
        return run


@dataclass(frozen=True)
class Review:
    """Both stages on a folder of papers, from an empty cache and then from a full one."""

    count: int
    concurrency: int
    cold: Line
    warm: Line | None = None
    pdf: bool = False
    heat: Review | None = None
    """A smaller review. Peers that are far behind in it do not run in this one."""

    @property
    def lines(self) -> list[Line]:
        return [self.cold, self.warm] if self.warm else [self.cold]

    def run(self, bench: Bench) -> None:
        if not self.pdf:
            papers = text_papers(bench.work / "papers", self.count)
        elif bench.pdfs:
            papers = pdf_papers(bench.work / "papers", self.count, bench.pdfs)
        else:
            print("The PDF workload is left out: give --pdfs a folder of papers.", file=sys.stderr)
            return
        for path in papers.folder.iterdir():
            path.read_bytes()  # Or the first tool would pay for filling the system's file cache.
        tools = [tool for tool in bench.tools if self._admits(bench, tool)]
        for _ in range(bench.repeats):
            tools = [tool for tool in tools if self._round(bench, tool, papers)]
            tools = [tool for tool in tools if not bench.results.far_behind(self.lines, tool)]

    def _admits(self, bench: Bench, tool: str) -> bool:
        if self.pdf and tool not in READS_PDFS:
            bench.note(self.lines, tool, "reads no PDFs")
        elif self.heat and bench.results.far_behind(self.heat.lines[: len(self.lines)], tool):
            bench.note(self.lines, tool, f"far behind at {self.heat.count:,}")
        else:
            return True
        return False

    def _round(self, bench: Bench, tool: str, papers: Papers) -> bool:
        review = partial(bench.review, tool, bench.empty_project(tool), papers, self.concurrency)
        filled = bench.attempt(self.cold, tool, partial(review, cold=True))
        if self.warm and filled and tool in HAS_CACHE:
            return bench.attempt(self.warm, tool, partial(review, cold=False))
        if self.warm:
            bench.note([self.warm], tool, "no cold run" if tool in HAS_CACHE else "has no cache")
        return filled


@dataclass(frozen=True)
class CacheCommands:
    """`cache count` and `cache stats`, against the `--help` of sci-etl-core's command."""

    entries: int

    @property
    def lines(self) -> list[Line]:
        return [Line(f"`cache {name}`, {self.entries:,} entries (peer: `--help`)", 1) for name in ("count", "stats")]

    def run(self, bench: Bench) -> None:
        project = bench.empty_project("commands")
        if OURS in bench.tools:
            self._fill(bench, project)
        for _ in range(bench.repeats * 3):
            for line, name in zip(self.lines, ("count", "stats"), strict=True):
                if OURS in bench.tools:
                    command = [SCI_ETL, "cache", name]
                    bench.attempt(line, OURS, partial(_showing, str(self.entries), command, project, bench.limit))
                if _CORE in bench.tools:
                    command = [installed(bench.work, "sci-etl-cli") / "sci-etl", "--help"]
                    bench.attempt(line, _CORE, partial(_showing, "Usage", command, project, bench.limit))

    def _fill(self, bench: Bench, project: Path) -> None:
        """Run a small review, and import copies of one of its answers under other keys."""
        bench.review(OURS, project, text_papers(bench.work / "papers", 2), 2, cold=True)
        archive = project / "archive.jsonl"
        measure([SCI_ETL, "cache", "export", archive], project, _SETUP_LIMIT)
        pad_archive(archive, self.entries)
        measure([SCI_ETL, "cache", "import", archive], project, _SETUP_LIMIT)
        archive.unlink()


def pad_archive(archive: Path, answers: int) -> None:
    """Add copies of an archive's first answer under other keys, until it has this many."""
    real = [entry for entry in map(orjson.loads, archive.read_bytes().splitlines()) if entry["kind"] == "answer"]
    entry = real[0]
    del entry["checksum"]
    with archive.open("ab") as file:
        for number in range(answers - len(real)):
            entry["key"] = hashlib.sha256(b"%d" % number).hexdigest()
            file.write(orjson.dumps(entry | {"checksum": checksum(orjson.dumps(entry)).decode()}) + b"\n")


@dataclass(frozen=True)
class CacheHit:
    """One hit from Python, timed inside the process as the mean over `entries` hits."""

    entries: int

    @property
    def lines(self) -> list[Line]:
        return [Line("One cache hit from Python, on disk", 2)]

    def run(self, bench: Bench) -> None:
        for tool in [tool for tool in bench.tools if tool in (OURS, _CORE)] * bench.repeats:
            bench.attempt(self.lines[0], tool, partial(self._hit, bench, tool))

    def _hit(self, bench: Bench, tool: str) -> Run:
        python = sys.executable if tool == OURS else installed(bench.work, tool) / "python"
        command = [python, DRIVERS / "cache_hit.py", tool, self.entries]
        return Run(float(measure(command, bench.empty_project("hit"), bench.limit)[1]))


def _showing(expected: str, command: list[object], project: Path, limit: float) -> Run:
    run, output = measure(command, project, limit)
    if expected not in output.replace(",", ""):
        raise RunError(f"did not print {expected}")
    return Run(run.seconds, run.cpu_seconds)  # Too brief for samples of memory to mean anything.


def _read_rows(table: Path) -> list[Row]:
    if not table.exists():
        return []
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(row.get("paper") or row["record_id"], row["cell"], float(row["efficiency"])) for row in rows]

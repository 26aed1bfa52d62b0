"""The measures so far, kept in a JSON file, and the table that judges them."""

from __future__ import annotations

import json
import os
import platform
import statistics
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .process import Run
from .tools import OURS, PEERS, REQUIREMENTS

FAR_BEHIND = 2
"""A peer that takes this many times as long as the best one is not run again, nor at a larger size."""


@dataclass(frozen=True)
class Line:
    """A line of the table, and its target: so many times `faster` than the best peer, or at most so many `seconds`."""

    work: str
    faster: float | None = None
    seconds: float | None = None
    megabytes: float | None = None


class Results:
    """A tool's new measures for a line replace its old ones. The others stay, so that one tool can be timed alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.started = datetime.now(UTC).isoformat()
        self.lines: dict[str, dict[str, Any]] = json.loads(path.read_text())["lines"] if path.exists() else {}

    def record(self, line: Line, tool: str, outcome: Run | str) -> None:
        """Add a run, or a note of why there is none."""
        cells = self.lines.setdefault(line.work, {})
        if cells.get(tool, {}).get("started") != self.started:
            cells[tool] = {"started": self.started, "runs": [], "note": ""}
        if isinstance(outcome, Run):
            cells[tool]["runs"].append(asdict(outcome))
        else:
            cells[tool]["note"] = outcome
        saved = {"machine": _machine(), "requirements": REQUIREMENTS, "lines": self.lines}
        self.path.write_text(json.dumps(saved, indent=1))

    def median(self, line: Line, tool: str, measure: str = "seconds") -> float | None:
        cell = self.lines.get(line.work, {}).get(tool)
        return statistics.median(run[measure] for run in cell["runs"]) if cell and not cell["note"] else None

    def best_peer(self, line: Line) -> float | None:
        return min(filter(None, (self.median(line, peer) for peer in PEERS)), default=None)

    def far_behind(self, lines: list[Line], tool: str) -> bool:
        """Whether `tool` is a peer that was tried on `lines`, and came close to the best peer on none."""
        tried = [line for line in lines if tool in self.lines.get(line.work, {}) and self.best_peer(line)]
        times = [(self.median(line, tool), self.best_peer(line)) for line in tried]
        close = any(own and best and own < FAR_BEHIND * best for own, best in times)
        return tool != OURS and bool(tried) and not close

    def table(self, lines: list[Line]) -> str:
        lines = [line for line in lines if line.work in self.lines]
        header = ["Work", OURS, *PEERS, "Best peer ÷ sci-etl", "Target", "Result"]
        rows = [[line.work, *(self._cell(line, tool) for tool in (OURS, *PEERS)), *self._judge(line)] for line in lines]
        text = "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        text += f"\n\nMedian time, median peak memory (children included) and number of runs. {_machine()}."
        if any(cell["started"] != self.started for line in lines for cell in self.lines[line.work].values()):
            text += "\nFigures marked * are from an earlier invocation, so ratios with them are rough."
        return text

    def _cell(self, line: Line, tool: str) -> str:
        cell = self.lines[line.work].get(tool)
        if not cell:
            return ""
        text = cell["note"]
        if seconds := self.median(line, tool):
            megabytes = self.median(line, tool, "megabytes")
            text = duration(seconds) + (f", {megabytes:,.0f} MB" if megabytes else "") + f" ({len(cell['runs'])})"
        return f"{text}{'' if cell['started'] == self.started else ' *'}"

    def _judge(self, line: Line) -> list[str]:
        ours, best = self.median(line, OURS), self.best_peer(line)
        ratio = best / ours if ours and best else None
        targets: dict[str, bool | None] = {}
        if line.faster:
            targets[f"{line.faster:g}x" if line.faster > 1 else "faster"] = ratio > line.faster if ratio else None
        if line.seconds:
            targets[f"at most {duration(line.seconds)}"] = ours <= line.seconds if ours else None
        if line.megabytes:
            megabytes = self.median(line, OURS, "megabytes")
            targets[f"under {line.megabytes:g} MB"] = megabytes < line.megabytes if megabytes else None
        verdicts = ({True: "met", False: "missed", None: "not measured"}[met] for met in targets.values())
        return [f"{ratio:.2f}x" if ratio else "", ", ".join(targets), ", ".join(verdicts)]


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.0f} µs" if seconds < 0.01 else f"{seconds:.2f} s"


def _machine() -> str:
    return f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"

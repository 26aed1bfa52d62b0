"""Runs a command, and measures the whole of it."""

from __future__ import annotations

import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.1
_SETTINGS = {
    "ANONYMIZED_TELEMETRY": "false",
    "CURATOR_DISABLE_RICH_DISPLAY": "1",
    "CURATOR_VIEWER": "false",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "NO_PROXY": "127.0.0.1",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OPENAI_API_KEY": "unused",
    "TELEMETRY_ENABLED": "false",
}


class RunError(Exception):
    """A run that has no time to report, and why."""


@dataclass
class Run:
    seconds: float
    cpu_seconds: float = 0
    megabytes: float = 0
    """The peak of resident memory, summed over the process and its children."""
    requests: int = 0
    peak_in_flight: int = 0


def measure(command: Sequence[object], folder: Path, limit: float) -> tuple[Run, str]:
    """Run `command` in `folder`. Return its measures and its standard output."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("SCI_ETL_", "OPENAI_"))}
    output, log = folder / "stdout.log", folder / "stderr.log"
    run, done = Run(0), threading.Event()
    with output.open("wb") as stdout, log.open("wb") as stderr:
        cpu, start = _children_cpu(), time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=settings | _SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
        )
        watcher = threading.Thread(target=_watch, args=(process, run, start + limit, done), daemon=True)
        watcher.start()
        status = process.wait()
        run.seconds, run.cpu_seconds = time.perf_counter() - start, _children_cpu() - cpu
    done.set()
    watcher.join()
    if run.seconds > limit:
        raise RunError(f"over {limit:g} s")
    if status:
        raise RunError(f"failed with status {status}: see {log}")
    return run, output.read_text(encoding="utf-8", errors="replace")


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _watch(process: psutil.Process, run: Run, deadline: float, done: threading.Event) -> None:
    while not done.wait(_SAMPLE_SECONDS):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            run.megabytes = max(run.megabytes, sum(member.memory_info().rss for member in family) / 1e6)
            if time.perf_counter() > deadline:
                for member in family:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()

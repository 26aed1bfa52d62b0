"""The progress display: a live bar on a terminal, and an occasional plain line elsewhere."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic

from sci_etl.runs.progress import Progress, Snapshot

from .console import err, say
from .wording import dollars, duration, percent, size

QUIET_SECONDS = 0.5
"""A run that ends sooner shows no bar."""
FIRST_LINE_SECONDS, LONGEST_LINE_SECONDS = 5, 60


@contextmanager
def showing(progress: Progress) -> Iterator[None]:
    ended = Event()
    thread = Thread(target=_draw_bar if sys.stderr.isatty() else _write_lines, args=(progress, ended), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


class _Status:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._marks: deque[tuple[float, int]] = deque(maxlen=300)
        self._misses = 0

    def now(self) -> tuple[int, int, str]:
        """Return (done, total, words)."""
        if download := self._progress.download:
            label, done, total = download
            self._marks.clear()
            return done, total, f"{label}: {size(done)} of {size(total)}"
        state = self._progress.snapshot()
        parts = [f"{state.done:,}/{state.total:,} papers"]
        if state.files_read < state.files:
            parts.append(f"{percent(state.files_read, state.files)} read")
        parts += [f"{percent(state.hits, state.lookups)} hits"] * bool(state.lookups)
        parts.append(f"{state.tokens:,} tokens")
        parts += [dollars(state.cost)] if state.cost else []
        if left := self._seconds_left(state):
            parts.append(f"{duration(left)} left")
        return state.done, state.total, ", ".join(parts)

    def _seconds_left(self, state: Snapshot) -> float:
        marks = self._marks
        if state.hits == state.lookups > 0:
            marks.clear()  # Hits say nothing about how long the misses will take.
        if not marks or marks[-1][1] != state.done:
            marks.append((monotonic(), state.done))
        (start, first), (end, last) = marks[0], marks[-1]
        return (state.total - last) * (end - start) / (last - first) if last > first else 0.0


def _draw_bar(progress: Progress, ended: Event) -> None:
    if ended.wait(QUIET_SECONDS):
        return
    from rich import progress as bars

    status = _Status(progress)
    columns = (bars.SpinnerColumn("line"), bars.BarColumn(14), bars.TextColumn("{task.description}", markup=False))
    with bars.Progress(*columns, console=err(), transient=True, auto_refresh=False, redirect_stdout=False) as bar:
        task = bar.add_task("")
        while True:
            done, total, words = status.now()
            bar.update(task, completed=done, total=total or None, description=words, refresh=True)
            if ended.wait(0.2):
                return


def _write_lines(progress: Progress, ended: Event) -> None:
    status = _Status(progress)
    interval, due = FIRST_LINE_SECONDS, monotonic() + FIRST_LINE_SECONDS
    while not ended.wait(1):
        _, _, words = status.now()
        if monotonic() >= due:
            say(words)
            interval = min(interval * 2, LONGEST_LINE_SECONDS)
            due = monotonic() + interval

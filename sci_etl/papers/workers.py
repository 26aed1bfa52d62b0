"""Worker processes, so that a reader which crashes or hangs costs one file.

They are plain subprocesses, which unlike `multiprocessing` also start from notebooks, unguarded scripts and Dask.
"""

import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from . import limits
from .document import UnreadableError
from .formats import Format

T = TypeVar("T")
_MOST_WORKERS = 8
# The worker gets this very copy of sci-etl, and nothing else from the folder that holds it.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; import sci_etl; del sys.path[0]; "
    "from sci_etl.papers.worker import main; main()"
)


class Workers:
    """Threads that each start a process when they first need one."""

    def __init__(self, *, spare_a_core: bool = False) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        # Two even on one core, so that a slow file does not stop all others.
        size = min(max(1, cores - 1) if spare_a_core else max(2, cores), _MOST_WORKERS)
        self._threads = ThreadPoolExecutor(size, "sci-etl-reader")
        self._processes: dict[int, _Process] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, task: Callable[[], T]) -> Future[T]:
        return self._threads.submit(task)

    def parse(self, path: str, known: Format, target: str | None) -> bytes:
        """From a submitted task, write a file's stored form to `target`, or return it if that is None."""
        verdict, detail = self.ask("parse", path, known, target)
        if verdict == "unreadable":
            raise UnreadableError(detail)
        if verdict == "unwritable":
            raise OSError(detail)
        return bytes(detail, "latin-1")

    def ask(self, *job: object) -> Any:
        """From a submitted task, return a worker's reply. Raises `UnreadableError` if it crashes or hangs."""
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise UnreadableError("Reading was stopped. Run again.")
            if thread not in self._processes or not self._processes[thread].is_alive():
                self._processes[thread] = _Process()
            process = self._processes[thread]
        return process.ask(job)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes.values():
            process.kill()


class _Process:
    def __init__(self) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2]), *_library_folders()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                process_group=0 if os.name == "posix" else None,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise UnreadableError(f"No process could be started to read it ({error.strerror}). Run again.") from error
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, job: tuple[object, ...]) -> Any:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # A dead worker shows in its replies.
            self._process.stdin.write(json.dumps(job).encode() + b"\n")
            self._process.stdin.flush()
        # Counting short waits, and not reading a clock, leaves out the time that the run was suspended.
        silent_seconds = 0
        while silent_seconds < limits.MAX_STALL_SECONDS:
            try:
                reply = self._replies.get(timeout=1)
            except queue.Empty:
                silent_seconds += 1
                continue
            if not reply.endswith(b"\n"):
                self.kill()
                raise UnreadableError("The reader crashed on this file. Download or save it again.")
            if reply.strip():
                return json.loads(reply)
            silent_seconds = 0
        self.kill()
        raise UnreadableError(
            f"The reader made no progress for {silent_seconds} seconds, the time limit. Download or save it again."
        )

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process:
            for line in self._process.stdout:
                self._replies.put(line)
        self._replies.put(b"")


def _library_folders() -> list[str]:
    """Return the import path without the user's own folders, where a stray `csv.py` would replace a library."""
    own = {os.path.realpath(os.curdir), os.path.realpath(Path(sys.argv[0] if sys.argv else "").parent)}
    return [folder for folder in map(str, sys.path) if os.path.realpath(folder) not in own]

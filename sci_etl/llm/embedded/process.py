"""Our side of the worker process.

llama.cpp can't be interrupted, writes to the terminal, and aborts when memory runs out. In a process of its own it
can be killed, its log kept, and its end explained.
"""

import asyncio
import contextlib
import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from pathlib import Path
from typing import IO, Any

from sci_etl.llm.errors import EndpointError

logger = logging.getLogger("sci_etl")


class ModelProcess:
    """Answers chat requests in order, from any event loop. The worker starts when it is first needed."""

    def __init__(self, weights: Path | None, on_progress: Callable[[str, int, int], None] | None) -> None:
        self._weights = weights
        self._on_progress = on_progress
        self._lock = threading.RLock()
        self._jobs: deque[tuple[Future[Any], bytes]] = deque()
        """The first is being answered. A thread serves them for as long as there are any."""
        self._worker: _Worker | None = None

    async def ask(self, body: dict[str, Any]) -> Any:
        job: Future[Any] = Future()
        line = json.dumps(body).encode() + b"\n"
        job.add_done_callback(self._interrupt_if_cancelled)
        with self._lock:
            self._jobs.append((job, line))
            if len(self._jobs) == 1:
                threading.Thread(target=self._serve, daemon=True).start()
        return await asyncio.wrap_future(job)

    def close(self) -> None:
        """Stop the worker, and cancel what it has not answered. A later request starts another."""
        with self._lock:
            for job, _ in self._jobs:
                job.cancel()
            self._stop_worker()

    def _interrupt_if_cancelled(self, job: Future[Any]) -> None:
        with self._lock:
            if job.cancelled() and self._jobs and self._jobs[0][0] is job:
                self._stop_worker()

    def _stop_worker(self) -> None:
        if self._worker:
            self._worker.stop()
            self._worker = None

    def _serve(self) -> None:
        while True:
            job, line = self._jobs[0]
            try:
                if worker := self._worker_for(job):
                    job.set_result(worker.exchange(line, self._on_progress))
            except Exception as error:
                if not job.cancelled():
                    self._fail_all(error)
            with self._lock:
                self._jobs.popleft()
                if not self._jobs:
                    return

    def _worker_for(self, job: Future[Any]) -> "_Worker | None":
        with self._lock:
            if job.done():
                return None
            self._worker = self._worker or _Worker(self._weights)
            return self._worker

    def _fail_all(self, error: Exception) -> None:
        """Those that wait would only fail the same way, one after another."""
        with self._lock:
            self._stop_worker()
            for job, _ in self._jobs:
                with contextlib.suppress(InvalidStateError):
                    job.set_exception(error)


class _Worker:
    def __init__(self, weights: Path | None) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", str(os.getpid()), str(weights or "")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # Ctrl-C is for the parent to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def exchange(self, line: bytes, on_progress: Callable[[str, int, int], None] | None) -> Any:
        requests, messages = self._process.stdin, self._process.stdout
        assert requests and messages
        # A request may be bigger than the pipe, which the worker reads only once it has told us of its download.
        threading.Thread(target=_write, args=(requests, line), daemon=True).start()
        while (message := messages.readline()).endswith(b"\n"):
            match json.loads(message):
                case ["reply", reply]:
                    return reply
                case ["failure", text]:
                    raise EndpointError(text)
                case ["info", text]:
                    logger.info("%s", text)
                case ["progress", progress] if on_progress:
                    on_progress(*progress)
        raise EndpointError(
            f"The embedded model stopped ({self._last_words()}). Most often it ran out of memory, or the processor "
            "is too old for it. Close other programs and run again, or choose a hosted model with --model."
        )

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with contextlib.suppress(OSError):
                if stream:
                    stream.close()

    def _last_words(self) -> str:
        status = f"exit status {self._process.wait()}"
        self._log.seek(0)
        return ": ".join([status, *self._log.read().decode(errors="replace").strip().splitlines()[-1:]])


def _write(pipe: IO[bytes], line: bytes) -> None:
    with contextlib.suppress(OSError, ValueError):  # The worker has ended, which the reader reports.
        pipe.write(line)
        pipe.flush()

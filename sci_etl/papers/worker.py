"""A worker process: it takes one job a line, and answers each with signs of life and then a verdict."""

import faulthandler
import io
import json
import os
import queue
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO

from . import progress
from .document import UnreadableError
from .fetching import store_texts
from .formats import Format
from .limits import MAX_STALL_SECONDS
from .parsing import parse

_PR_SET_PDEATHSIG = 1
_TICK_SECONDS = 0.2


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Libraries print, so the two pipes move out of their reach.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    pulse = _Pulse(replies)
    progress.listeners.append(pulse.tick)
    while True:
        task, *arguments = json.loads(jobs.get())
        pulse.watch()
        reply = _parse(*arguments) if task == "parse" else store_texts(*arguments)
        faulthandler.cancel_dump_traceback_later()
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


def _listen(requests: BinaryIO, jobs: queue.SimpleQueue[bytes]) -> None:
    """Pass jobs on, and end the process, busy or not, when the parent is gone."""
    for line in requests:
        jobs.put(line)
    os._exit(0)


def _parse(path: str, known: list[Any], target: str | None) -> tuple[str, str]:
    try:
        if target is None:
            memory = io.BytesIO()
            parse(Path(path), Format(*known), memory)
            return "done", memory.getvalue().decode("latin-1")
        with Path(target).open("wb") as output:
            parse(Path(path), Format(*known), output)
    except UnreadableError as error:
        return "unreadable", str(error)
    except OSError as error:
        return "unwritable", error.strerror or str(error)
    return "done", ""


class _Pulse:
    def __init__(self, replies: BinaryIO) -> None:
        self._replies = replies
        self._last = 0.0

    def watch(self) -> None:
        """Set a timer that ends even a hung interpreter, should no parent be left to do it."""
        self._last = time.monotonic()
        faulthandler.dump_traceback_later(2 * MAX_STALL_SECONDS, exit=True)

    def tick(self) -> None:
        if time.monotonic() - self._last > _TICK_SECONDS:
            self.watch()
            self._replies.write(b"\n")
            self._replies.flush()

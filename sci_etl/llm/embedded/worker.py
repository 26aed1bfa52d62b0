"""The process that fetches, loads and runs the model: `python -m ...worker PARENT_PID [GGUF]`.

It reads a chat request a line, and writes `[kind, content]` a line: `info`, `progress`, `reply` or `failure`.
"""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from sci_etl.llm.errors import EndpointError

from .download import fetch_pinned
from .engine import Engine

MIN_MEMORY_BYTES = 3_500_000_000


def main(parent_pid: str, weights: str = "") -> None:
    threading.Thread(target=_exit_with, args=[int(parent_pid)], daemon=True).start()
    channel = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)  # Whatever a library prints goes to the log, not into the channel.

    def send(kind: str, content: Any) -> None:
        channel.write(json.dumps([kind, content]) + "\n")
        channel.flush()

    try:
        engine = Engine()
        _load(engine, Path(weights) if weights else _pinned_weights(send))
    except EndpointError as error:
        send("failure", str(error))
        return
    for line in sys.stdin.buffer:
        send("reply", engine.answer(json.loads(line)))


def _pinned_weights(send: Callable[[str, Any], None]) -> Path:
    if (memory := psutil.virtual_memory().total) < MIN_MEMORY_BYTES:
        raise EndpointError(
            f"The embedded model needs {MIN_MEMORY_BYTES / 1e9:.1f} GB of memory, and this machine has "
            f"{memory / 1e9:.1f} GB. Choose a hosted model with --model."
        )
    return fetch_pinned(lambda text: send("info", text), lambda *progress: send("progress", progress))


def _load(engine: Engine, weights: Path) -> None:
    try:
        engine.load(weights)
    except RuntimeError as error:
        raise EndpointError(
            f"{weights} could not be loaded: it is damaged, not a GGUF chat model, or too big for the free memory. "
            "Delete a damaged file and fetch it again, or choose another model with --model."
        ) from error


def _exit_with(parent_pid: int) -> None:
    """A parent that is killed can't stop us, and we would go on holding gigabytes."""
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])

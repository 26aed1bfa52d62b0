"""The two output streams. Results go to `out`, everything else to `err`."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# Control characters and direction overrides, with which a paper or a model could redraw the terminal.
_CONTROLS = dict.fromkeys(
    (*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)), "\ufffd"
)


@cache
def out() -> Console:
    return _console(stderr=False)


@cache
def err() -> Console:
    return _console(stderr=True)


def _console(*, stderr: bool) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def inert(text: object) -> str:
    return str(text).translate(_CONTROLS)


def plain(text: object, style: str = "") -> Text:
    from rich.text import Text

    return Text(inert(text), style)


def say(text: object, style: str = "") -> None:
    """Write a message. Off a terminal it stays on one line, so that it can be searched for."""
    if sys.stderr.isatty():
        err().print(plain(text, style))
    else:
        print(inert(text), file=sys.stderr, flush=True)


def json_text(value: object, *, indent: bool = True) -> bytes:
    import orjson

    return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else None)


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_text(value) + b"\n")


def print_json_list(values: Iterable[object]) -> None:
    """Print a list without holding it in memory."""
    write, separator = sys.stdout.buffer.write, b"\n"
    write(b"[")
    for value in values:
        write(separator + json_text(value, indent=False))
        separator = b",\n"
    write(b"\n]\n")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        say(f"{'Warning: ' * is_warning}{record.getMessage()}", "yellow" if is_warning else "")


def show_log_messages() -> None:
    logger = logging.getLogger("sci_etl")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_Messages()], False

"""The entry point, and the one place where errors are printed."""

import gc
import io
import os
import sys
from typing import NoReturn

from sci_etl.errors import SciEtlError

from .console import say

WRONG_USAGE, INTERRUPTED = 2, 130


def main() -> None:
    # Commands make millions of objects that last and almost no cycles, so frequent collections only cost time.
    gc.set_threshold(20_000, 50, 100)
    # pydantic would read the metadata of every installed package in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # The HTTP transport's allocator would take memory in pages of 2 MB, and fill few of them.
    os.environ.setdefault("MIMALLOC_ALLOW_THP", "0")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            _dispatch(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except SciEtlError as error:
        _fail(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename or 'A file'}: {error.strerror or error}. Check the path and its permissions.")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _dispatch(words: list[str]) -> None:
    # Scripts poll these, and parsing any argument costs Typer longer than they take.
    if words in (["cache", "count"], ["cache", "stats"], ["cache", "stats", "--json"]):
        from . import cache

        cache.count() if "count" in words else cache.stats(as_json="--json" in words)
    else:
        from .app import app

        app(prog_name="sci-etl")


def _fail(message: str) -> NoReturn:
    say(f"Error: {message}", "red")
    sys.exit(WRONG_USAGE)

"""The `sci-etl` command: its subcommands, and the one place where errors are printed."""

import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from sci_etl.errors import SciEtlError

from . import cache, project, run, scoring
from .console import say, show_log_messages

WRONG_USAGE, INTERRUPTED = 2, 130

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(project.init)
app.command()(run.run)
app.command()(project.read)
app.add_typer(cache.app, name="cache")
app.command("eval")(scoring.evaluate)
app.command()(scoring.diff)


def _show_version(wanted: bool) -> None:
    if wanted:
        from sci_etl import __version__

        print(f"sci-etl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Screen papers with an LLM and extract a checked table, paying for each answer once.

    Start with: sci-etl init && sci-etl run
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    show_log_messages()
    try:
        try:
            app(prog_name="sci-etl")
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


def _fail(message: str) -> NoReturn:
    say(f"Error: {message}", "red")
    sys.exit(WRONG_USAGE)

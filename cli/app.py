"""The `sci-etl` command and its subcommands."""

from typing import Annotated

import typer

from . import cache, project, run, scoring
from .console import show_log_messages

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
    show_log_messages()

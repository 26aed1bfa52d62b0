"""`run`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from .console import print_json, say
from .parameters import Cache, Config

if TYPE_CHECKING:
    from sci_etl.runs.options import Options


def run(
    papers: Annotated[
        list[str] | None, Argument(metavar="PAPERS", help="Folders or files. Default: papers, else sample_papers.")
    ] = None,
    prompts: Annotated[str | None, Option(metavar="DIR", help="The prompts folder. Default: prompts.")] = None,
    out: Annotated[str | None, Option(metavar="DIR", help="The results folder. Default: results.")] = None,
    config: Config = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="PROVIDER/NAME, embedded, or a .gguf file. Default: the last one used.")
    ] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="Any OpenAI-compatible server.")] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="The most requests in flight.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="How long to wait for one reply.")] = None,
    cache: Cache = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor store answers.")] = False,
    refresh: Annotated[bool, Option("--refresh", help="Ask again, and replace the stored answers.")] = False,
    offline: Annotated[bool, Option("--offline", help="Use cached answers only: no network, no key.")] = False,
    variant: Annotated[str | None, Option(metavar="NAME", help="Keep a separate set of answers.")] = None,
    ttl: Annotated[float | None, Option(metavar="SECONDS", help="Ask again where an answer is older.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Take the first N papers only.")] = None,
    screen_only: Annotated[bool, Option("--screen-only", help="Screen, and extract nothing.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Forecast requests and cost, and ask nothing.")] = False,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Spend no more than this.")] = None,
    max_requests: Annotated[int | None, Option(metavar="N", help="Send no more requests than this.")] = None,
    batch: Annotated[bool, Option("--batch", help="Use OpenAI's Batch API, at half price.")] = False,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Screen the papers, and extract a table from the relevant ones.

    After a run that did not finish, a bare `sci-etl run` goes on with the same arguments.

    Example: sci-etl run papers --model openai/gpt-6-luna --max-cost 5
    """
    flags = {name: value for name, value in locals().items() if name not in ("as_json", "papers")}
    from sci_etl.runs.options import Options

    raise Exit(_run(Options(papers or (), **flags), as_json=as_json))


def _run(options: Options, *, as_json: bool) -> int:
    import asyncio
    import gc
    import signal
    import sys

    # httpx loads its own command line, with Rich and Pygments, wherever it can. That delays the first request.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

    from sci_etl.llm.errors import EndpointError
    from sci_etl.project import Project
    from sci_etl.runs.last_run import LastRun
    from sci_etl.runs.progress import Progress
    from sci_etl.runs.runner import execute

    from .progress import showing
    from .summary import show_summary

    project, progress = Project(), Progress()
    if not options.given() and (unfinished := LastRun(project).unfinished()):
        options = unfinished
        say(f"The last run did not finish, so this one repeats it: {options.command_line()}")
    # A shell's background job starts with Ctrl-C ignored, and asyncio would leave it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with showing(progress):
            asyncio.run(execute(project, options, progress))
    except (KeyboardInterrupt, EndpointError) as stop:
        if progress.result is None:
            raise
        progress.result.interrupted = isinstance(stop, KeyboardInterrupt)
    result = progress.result
    assert result is not None
    gc.freeze()  # Spares the interpreter a last pass over them all as it exits.
    show_summary(result, options)
    if as_json:
        print_json(result.summary)
    if result.interrupted:
        return 130
    if result.error:
        return 2
    return 0 if options.dry_run or (result.settled and not result.failed_hooks) else 1

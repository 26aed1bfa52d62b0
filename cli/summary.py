"""What a run says at its end."""

from collections.abc import Iterator, Mapping
from typing import Any

from sci_etl.runs.options import Options
from sci_etl.runs.summary import RunResult

from .console import say
from .wording import counted, dollars, percent, reasons, some, tally

SHOWN_PROBLEMS = 5


def show_summary(result: RunResult, options: Options) -> None:
    say("")
    for label, text in _forecast(result.summary) if options.dry_run else _figures(result.summary):
        say(f"{label:<10}{text}")
    notes = list(_notes(result, options))
    if notes:
        say("")
    for note in notes:
        say(note, "yellow")
    say("")
    if result.error:
        say(f"Error: {result.error}", "red")
    for step in _next_steps(result, options):
        say(step, "bold")


def _figures(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    papers, usage = dict(summary["papers"]), summary["usage"]
    yield "Papers", f"{papers.pop('total'):,}: {tally(papers)}"
    if "extraction" in summary["stages"]:
        yield "Rows", f"{summary['entities']:,} verified, {summary['unverified']:,} unverified"
    yield from _cache(summary)
    cost = (
        "" if not usage["requests"] else ", price not known" if usage["cost"] is None else f", {dollars(usage['cost'])}"
    )
    tokens = f", {usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out" * bool(usage["requests"])
    yield "Model", f"{counted(usage['requests'], 'request')}{tokens}{cost}"


def _cache(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    cache, saved = summary["cache"], summary["usage"]["saved"]
    if cache["total_lookups"]:
        rate = percent(cache["hits"], cache["total_lookups"])
        faults = "fault" if cache["faults"] == 1 else "faults"
        trouble = tally({"rejected": cache["invalidations"], "withheld": cache["withheld"], faults: cache["faults"]})
        parts = [f"{counted(cache['hits'], 'hit')} ({rate})", counted(cache["misses"], "miss", "misses"), trouble]
        yield "Cache", ", ".join(filter(None, [*parts, saved and f"{dollars(saved)} saved"]))
    if cache["misses"]:
        yield "Missed", reasons(cache["miss_reasons"])


def _forecast(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    papers, least, most = dict(summary["papers"]), summary["usage"], summary["usage_max"]
    papers["to ask about"] = papers.pop("pending")
    yield "Papers", f"{papers.pop('total'):,}: {tally(papers)}"
    yield from _cache(summary)

    def span(name: str, show: Any = "{:,}".format) -> str:
        low, high = show(least[name] or 0), show(most[name])
        return str(low) if low == high else f"{low} to {high}"

    yield "Requests", span("requests")
    if most["requests"]:
        yield "Tokens", f"about {span('input_tokens')} in, {span('output_tokens')} out"
        yield (
            "Cost",
            "not known: set `prices` in the config" if most["cost"] is None else f"about {span('cost', dollars)}",
        )


def _notes(result: RunResult, options: Options) -> Iterator[str]:
    summary = result.summary
    explained = result.error or result.interrupted or options.dry_run or summary["cap_reached"]
    for status in ("unreadable",) if explained else ("unreadable", "pending"):
        affected = [outcome for outcome in result.papers if outcome.status == status]
        for outcome in affected[:SHOWN_PROBLEMS]:
            yield f"{outcome.paper} is {status}: {outcome.reason}"
        if len(affected) > SHOWN_PROBLEMS:
            yield f"{len(affected) - SHOWN_PROBLEMS:,} more are {status}; papers.csv gives each reason."
    if ignored := summary["ignored"]:
        yield f"Ignored {counted(sum(ignored.values()), 'file')} that can't hold papers: {tally(ignored)}."
    if summary["left_out"]:
        yield f"--limit took the first {counted(options.limit or 0, 'paper')}; the rest are left out."
    if withheld := summary["withheld_papers"]:
        yield f"Withheld from the cache as unsafe to reuse, and so paid for on each run: {some(withheld)}."
    unmatched = summary["unmatched_decisions"]
    yield from unmatched[:SHOWN_PROBLEMS]
    if len(unmatched) > SHOWN_PROBLEMS:
        yield f"{len(unmatched) - SHOWN_PROBLEMS:,} more decisions match no paper; run.json lists them."
    if unsaved := summary["unsaved_answers"]:
        yield f"The cache could not save {counted(unsaved, 'answer')}, which the next run will pay for again."
    if result.failed_hooks:
        yield f"The after hook failed for {counted(result.failed_hooks, 'paper')}."
    if result.kept_previous:
        yield f"The earlier results are kept in {result.kept_previous}."


def _next_steps(result: RunResult, options: Options) -> Iterator[str]:
    summary = result.summary
    if options.dry_run:
        if summary["usage"]["requests"] != summary["usage_max"]["requests"]:
            yield "The range runs from no undecided paper being relevant to all of them."
        yield "Nothing was asked or written. Leave out --dry-run to run it."
        return
    if pending := summary["papers"]["pending"]:
        cause = "Interrupted. " if result.interrupted else ""
        cause += f"Stopped at {summary['cap_reached']}. " if summary["cap_reached"] else ""
        lost = summary["unsaved_answers"] or summary["withheld_papers"]
        all_kept = not lost and all(stage["cached"] for stage in summary["stages"].values())
        kept = "Every answer so far is cached. " if all_kept and summary["cache"]["entries"] else ""
        step = "Once that is fixed, run" if result.error else "Run"
        yield f"{cause}{kept}{step} `sci-etl run` to resume: {counted(pending, 'paper is', 'papers are')} pending."
    if not result.out:
        yield "No paper was settled, so the earlier results were left as they were."
    elif summary["papers"]["included"] or summary["papers"]["excluded"]:
        table = "entities.csv" if "extraction" in summary["stages"] else "papers.csv"
        yield f"The table is {result.out / table}. Check it in {result.out / 'report.html'}."

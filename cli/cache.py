"""The `cache` commands."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sci_etl.errors import UsageError

from .console import print_json, print_json_list, say
from .parameters import Cache, Config, Json
from .wording import counted, some

if TYPE_CHECKING:
    from sci_etl.cache.backends.base import FullBackend
    from sci_etl.cache.inspection import Selection

app = typer.Typer(no_args_is_help=True, help="Look into the cache, trim it, and share it.", rich_markup_mode=None)

Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask first.")]
Stage = Annotated[str | None, Option(metavar="NAME", help="Only this stage: relevance, eligibility or extraction.")]
Model = Annotated[str | None, Option(metavar="NAME", help="Only this model.")]
Paper = Annotated[
    str | None, Option(metavar="NAME", help="Only this paper, named as in papers.csv. * matches any text.")
]
Archive = Annotated[Path, Argument(metavar="FILE", help="The archive, in JSON Lines.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


@contextmanager
def _opened(
    cache: str | None, config: str | None, *, writes: bool = False
) -> Iterator[tuple[FullBackend, float | None]]:
    from sci_etl.cache.backends.base import open_for_inspection
    from sci_etl.project import Project

    location, ttl = Project().locate_cache(cache, config)
    with open_for_inspection(location, read_only=not writes) as backend:
        yield backend, ttl


@app.command()
def stats(cache: Cache = None, config: Config = None, as_json: Json = False) -> None:
    """Show hit rates, what the cache saved, and why the last run missed.

    Example: sci-etl cache stats --json
    """
    from sci_etl.cache.counters import read_stats

    from .cache_views import show_stats

    with _opened(cache, config) as (backend, ttl):
        stored = read_stats(backend, ttl)
    print_json(stored.as_dict()) if as_json else show_stats(stored)


@app.command()
def count(cache: Cache = None, config: Config = None) -> None:
    """Print the number of stored answers.

    Example: sci-etl cache count
    """
    with _opened(cache, config) as (backend, _):
        print(backend.count())


@app.command("list")
def list_entries(
    rejected: Annotated[bool, Option("--rejected", help="List rejected answers, with their reasons.")] = False,
    stage: Stage = None,
    model: Model = None,
    paper: Paper = None,
    cache: Cache = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the stored answers.

    Example: sci-etl cache list --rejected
    """
    from sci_etl.cache.inspection import read_entries

    from .cache_views import describe, show_entries

    with _opened(cache, config) as (backend, _):
        entries = filter(_selection(stage, model, paper), read_entries(backend, "rejection" if rejected else "answer"))
        print_json_list(map(describe, entries)) if as_json else show_entries(entries)


@app.command()
def show(
    key: Annotated[str, Argument(metavar="KEY", help="A key, or its start.")],
    cache: Cache = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Print one entry whole.

    Example: sci-etl cache show 3fa9c1
    """
    from sci_etl.cache.inspection import find_entry

    from .cache_views import describe, show_entry

    with _opened(cache, config) as (backend, _):
        entry = find_entry(backend, key)
    print_json(describe(entry)) if as_json else show_entry(entry)


@app.command()
def clear(
    yes: Yes = False,
    stage: Stage = None,
    model: Model = None,
    paper: Paper = None,
    older_than: Annotated[str | None, Option(metavar="AGE", help="Only those older: seconds, or 12h, 30d, 2w.")] = None,
    cache: Cache = None,
    config: Config = None,
) -> None:
    """Empty the cache, or part of it. Asks first on a terminal.

    Example: sci-etl cache clear --stage extraction --older-than 30d
    """
    from sci_etl.cache.inspection import Selection, count_or_none, read_entries, remove_entries
    from sci_etl.project import Project
    from sci_etl.runs.clearing import clear_everything

    selection = _selection(stage, model, paper, older_than)
    whole = selection == Selection()
    with _opened(cache, config, writes=True) as (backend, _):
        if not yes and sys.stdin.isatty():
            doomed = count_or_none(backend) if whole else sum(map(selection, read_entries(backend)))
            if doomed != 0:
                what = "everything" if doomed is None else counted(doomed, "answer")
                typer.confirm(f"Remove {what} from {backend.location}?", abort=True, err=True)
        if whole:
            clear_everything(Project(), backend)
            say(f"Cleared the cache at {backend.location}.")
        elif removed := remove_entries(backend, selection):
            say(f"Removed {counted(removed, 'answer')}.")
        else:
            say("No answer matches, so none was removed. `sci-etl cache list` shows their stages, papers and models.")


@app.command()
def prune(
    unused: Annotated[
        bool, Option("--unused", help="List the answers that the last complete run did not use.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="With --unused: drop them.")] = False,
    ttl: Annotated[float | None, Option(metavar="SECONDS", min=0, help="In place of the config's.")] = None,
    cache: Cache = None,
    config: Config = None,
) -> None:
    """Drop expired answers, or unused ones.

    Example: sci-etl cache prune --unused
    """
    from sci_etl.cache import inspection
    from sci_etl.project import Project
    from sci_etl.runs.history import used_keys

    from .cache_views import show_entries

    with _opened(cache, config, writes=True) as (backend, usual_ttl):
        ttl = usual_ttl if ttl is None else ttl
        if unused:
            selected = inspection.unused(used_keys(Project().state))
            if yes:
                say(f"Removed {counted(inspection.remove_entries(backend, selected), 'unused answer')}.")
            elif listed := show_entries(filter(selected, inspection.read_entries(backend))):
                say(f"The last complete run did not use {counted(listed, 'answer')}. Add --yes to drop them.")
        elif ttl is None:
            say("No TTL is set, so nothing has expired. Try --ttl SECONDS, or --unused.")
        else:
            removed = inspection.remove_entries(backend, inspection.Selection(older_than=ttl))
            say(f"Removed {counted(removed, 'expired answer')}.")


@app.command()
def export(file: Archive, cache: Cache = None, config: Config = None) -> None:
    """Write the answers to an archive, to publish or share.

    Example: sci-etl cache export answers.jsonl
    """
    from sci_etl.cache.archive import export_archive

    with _opened(cache, config) as (backend, _):
        exported = export_archive(backend, file)
    say(f"Wrote {counted(exported.answers, 'answer')} to {file}.")
    if withheld := sorted(exported.withheld_papers):
        say(f"These papers can't replay offline, because an answer was withheld: {some(withheld, 100)}.", "yellow")


@app.command("import")
def import_(file: Archive, cache: Cache = None, config: Config = None) -> None:
    """Add an archive's answers. Those already here stay as they are.

    Example: sci-etl cache import answers.jsonl
    """
    from sci_etl.cache.archive import import_archive

    with _opened(cache, config, writes=True) as (backend, _):
        imported = import_archive(backend, file)
    say(f"Added {counted(imported.added, 'answer')}; {imported.already_there:,} were here already.")
    if imported.withheld:
        say(f"Left out {counted(imported.withheld, 'answer')} with personal data or a secret.", "yellow")


def _selection(stage: str | None, model: str | None, paper: str | None, older_than: str | None = None) -> Selection:
    from sci_etl.cache.inspection import Selection
    from sci_etl.project import Project
    from sci_etl.runs.history import keys_of

    keys = keys_of(Project().state, paper) if paper else frozenset()
    return Selection(stage and stage.lower(), model, paper, None if older_than is None else _seconds(older_than), keys)


def _seconds(age: str) -> float:
    import re

    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|m(?!o)|h|d|w|$)[a-z]*", age.strip().lower())):
        raise UsageError(f"--older-than {age} is not an age. Give seconds, or a number with m, h, d or w, such as 30d.")
    return float(match[1]) * _SECONDS[match[2] or "s"]

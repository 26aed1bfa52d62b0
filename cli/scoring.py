"""The `eval` and `diff` commands."""

from pathlib import Path
from typing import Annotated

import typer

_Json = Annotated[bool, typer.Option("--json", help="Print everything as JSON, with no list shortened.")]


def evaluate(
    labels: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="CSV or XLSX, with a column paper, id, doi or title, and a column label or those of entities.csv.",
            show_default=False,
        ),
    ],
    results: Annotated[Path | None, typer.Argument(help="The results folder; by default, the project's.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder, as given to run.")] = None,
    as_json: _Json = False,
) -> None:
    """Score the results against your own labels.

    Example: sci-etl eval --labels labels.csv
    """
    from sci_etl.errors import UsageError
    from sci_etl.results import evaluation

    from .console import print_json

    if results and out and results != out:
        raise UsageError(f"Two results folders were named, {results} and {out}. Name one.")
    scores = evaluation.evaluate(results or out or _configured_results(), labels)
    if as_json:
        print_json(scores.as_dict())
        return
    from .scoring_display import show_evaluation

    show_evaluation(scores)


def _configured_results() -> Path:
    from sci_etl.project import Project
    from sci_etl.settings import load_settings

    return Path(load_settings(Project(), {}).out).expanduser()


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier results folder.", show_default=False)],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later results folder.", show_default=False)],
    as_json: _Json = False,
) -> None:
    """Show which verdicts and rows differ between two results folders, and which prompts, models or papers.

    Example: sci-etl diff results results-v2
    """
    from sci_etl.results.comparison import compare

    from .console import print_json

    comparison = compare(old, new)
    if as_json:
        print_json(comparison.as_dict())
        return
    from .scoring_display import show_comparison

    show_comparison(comparison)

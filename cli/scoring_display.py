"""Scores and differences, for a terminal."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from rich.padding import Padding
from rich.table import Table

from sci_etl.results.changes import Comparison, Flip, RowChange
from sci_etl.results.scores import (
    Disagreement,
    Evaluation,
    ExtractionScore,
    LabelProblem,
    PaperRow,
    ScreeningScore,
    Unscored,
)

from .console import out, plain

_T = TypeVar("_T")
_MOST_LISTED = 20


def show_evaluation(scores: Evaluation) -> None:
    if scores.screening:
        _show_screening(scores.screening)
    if scores.screening and scores.extraction:
        out().print()
    if scores.extraction:
        _show_extraction(scores.extraction)


def show_comparison(changes: Comparison) -> None:
    rows, papers = changes.rows, changes.papers
    if changes.same_results:
        _say(f"The verdicts and the rows ({rows.unchanged:,}) are the same.", "bold")
    else:
        _say(
            f"Verdicts: {len(changes.verdicts):,} flipped. Rows: {len(rows.added):,} came, {len(rows.removed):,} went, "
            f"{len(rows.changed):,} changed, {rows.unchanged:,} the same.",
            "bold",
        )
    _list("Settings", changes.settings, lambda change: f"{change.name}: {_shown(change.old)} -> {_shown(change.new)}")
    for prompt in changes.prompts:
        _say(f"\nPrompt {prompt.stage}.md", "bold")
        for line in prompt.diff:
            _say(line, {"+": "green", "-": "red"}.get(line[:1], "dim"), indent=2)
    _list("Papers added", papers.added, str)
    _list("Papers removed", papers.removed, str)
    _list("Papers whose text changed", papers.changed, str)
    _list("Papers renamed", papers.renamed, lambda rename: f"{rename.old} -> {rename.new}")
    _list("Verdicts that flipped", changes.verdicts, _flip)
    _list("Rows that came", rows.added, lambda row: f"{row.paper}: {_values(row.new or {})}")
    _list("Rows that went", rows.removed, lambda row: f"{row.paper}: {_values(row.old or {})}")
    _list("Rows that changed", rows.changed, _changed_row)


def _show_screening(score: ScreeningScore) -> None:
    _say(f"Screening, against the column {score.column}", "bold")
    _table(
        ("", "Included", "Excluded"),
        ("Labelled relevant", f"{score.tp:,}", f"{score.fn:,}"),
        ("Labelled irrelevant", f"{score.fp:,}", f"{score.tn:,}"),
    )
    interval = f" (95% interval {score.recall_ci[0]:.3f} to {score.recall_ci[1]:.3f})" if score.recall_ci else ""
    _say(f"\nRecall       {_rate(score.recall)}{interval}", "bold", indent=2)
    for name, rate in (("Specificity", score.specificity), ("Precision", score.precision), ("MCC", score.mcc)):
        _say(f"{name:<13}{_rate(rate)}", indent=2)
    _show_unscored(
        score.unscored,
        {
            "Papers without a label, not scored": score.papers_without_label,
            "Studies labelled both ways, taken as relevant": score.conflicts,
            "Scored verdicts that are from decisions.csv, not the model": score.decided,
        },
    )
    _list("Relevant papers that were missed", score.missed, _disagreement)


def _show_extraction(score: ExtractionScore) -> None:
    _say(f"Extraction, on the labelled papers ({score.papers:,})", "bold")
    _table(
        ("", "Right", "Extra", "Missed", "Precision", "Recall", "F1"),
        *(
            (name, f"{c.tp:,}", f"{c.fp:,}", f"{c.fn:,}", _rate(c.precision), _rate(c.recall), _rate(c.f1))
            for name, c in (("Whole rows", score), *score.fields.items())
        ),
    )
    if score.ignored_columns:
        _say(f"\nColumns that are not fields, not scored: {', '.join(score.ignored_columns)}", indent=2)
    _show_unscored(score.unscored, {"Rows of papers without labels, not scored": score.rows_without_label})
    _list("Labels that are not numbers, and so match nothing", score.not_numbers, _problem)
    _list("Rows that were missed", score.missed, _paper_row)
    _list("Rows that are not in the labels", score.extra, _paper_row)


def _show_unscored(unscored: Unscored, others: Mapping[str, int]) -> None:
    counts = {
        "Labels of pending papers, not scored": unscored.pending,
        "Labels of unreadable papers, not scored": unscored.unreadable,
        "Repeated labels, counted once": unscored.duplicates,
        "Empty or undecided labels, not scored": unscored.unlabelled,
        **others,
    }
    if lines := [f"{name}: {count:,}" for name, count in counts.items() if count]:
        _say("\n" + "\n".join(lines), indent=2)
    _list("Unmatched labels, not scored", unscored.unmatched, _problem)


def _problem(label: LabelProblem) -> str:
    return f"line {label.line}: {label.name} {label.problem}"


def _disagreement(paper: Disagreement) -> str:
    return f"{paper.paper}: {paper.title}\n{paper.reason}"


def _paper_row(row: PaperRow) -> str:
    return f"{row.paper}: {_values(row.values)}"


def _flip(flip: Flip) -> str:
    return "\n".join(filter(None, (f"{flip.paper}: {flip.old} -> {flip.new}", flip.title, flip.new_reason)))


def _changed_row(row: RowChange) -> str:
    old, new = row.old or {}, row.new or {}
    cells = {
        name: cell if old.get(name, cell) == cell else f"{_shown(old[name])} -> {_shown(cell)}"
        for name, cell in new.items()
    }
    return f"{row.paper}: {_values(cells)}"


def _values(cells: Mapping[str, str]) -> str:
    return "; ".join(f"{name} = {cell}" for name, cell in cells.items() if cell)


def _shown(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "(none)" if value is None or value == "" else str(value)


def _rate(rate: float | None) -> str:
    return "n/a" if rate is None else f"{rate:.3f}"


def _say(text: str, style: str = "", *, indent: int = 0) -> None:
    for line in text.split("\n"):
        for part in plain(line, style).wrap(out(), out().width - indent):
            part.rstrip()
            out().print(" " * indent if part else "", part, sep="")


def _table(header: Sequence[str], *rows: Sequence[str]) -> None:
    table = Table(box=None, header_style="dim")
    for place, name in enumerate(header):
        table.add_column(name, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    out().print()
    out().print(Padding.indent(table, 1))


def _list(title: str, items: Sequence[_T], describe: Callable[[_T], str]) -> None:
    """Print the first items. What follows an item's first line is its detail."""
    if not items:
        return
    _say(f"\n{title} ({len(items):,})", "bold")
    for item in items[:_MOST_LISTED]:
        first, _, detail = describe(item).partition("\n")
        _say(first, indent=2)
        if detail:
            _say(detail, "dim", indent=4)
    if len(items) > _MOST_LISTED:
        _say(f"and {len(items) - _MOST_LISTED:,} more; --json lists them all", "dim", indent=2)

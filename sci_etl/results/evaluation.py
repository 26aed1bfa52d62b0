"""Scoring a results folder against a person's labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .labels import Label, Labels
from .saved import SavedPaper, SavedResults
from .scores import Counts, Disagreement, Evaluation, ExtractionScore, LabelProblem, PaperRow, ScreeningScore, Unscored
from .tables import OWN_COLUMNS
from .values import Value, field_kind, label_readers, loose

_Rows = dict[tuple[str, tuple[Value, ...]], Mapping[str, str]]
"""The cells of each distinct row, by its paper and values."""


def evaluate(results: Path, labels: Path) -> Evaluation:
    """Score screening if the labels have a label column, and extraction if they have fields. Raises UsageError."""
    saved = SavedResults(results)
    table = Labels(labels, saved)
    return Evaluation(
        screening=_score_screening(saved, table) if table.label_column else None,
        extraction=_score_extraction(saved, table) if table.fields else None,
    )


def _settled(lines: Iterable[Label], unscored: Unscored) -> Iterator[tuple[Label, SavedPaper]]:
    """Yield the lines whose study has a verdict, and count the others."""
    for label in lines:
        if label.study is None:
            problem = "matches several papers" if label.ambiguous else "matches no paper"
            unscored.unmatched.append(LabelProblem(label.line, label.name, problem))
        elif label.study.status in ("included", "excluded"):
            yield label, label.study
        elif label.study.status == "unreadable":
            unscored.unreadable += 1
        else:
            unscored.pending += 1


def _score_screening(results: SavedResults, labels: Labels) -> ScreeningScore:
    score = ScreeningScore(column=labels.label_column)
    labelled = [label for label in labels.lines if labels.verdict(label) is not None]
    score.unscored.unlabelled = len(labels.lines) - len(labelled)
    verdicts: dict[str, set[bool | None]] = {}
    for label, study in _settled(labelled, score.unscored):
        score.unscored.duplicates += study.id in verdicts
        verdicts.setdefault(study.id, set()).add(labels.verdict(label))
    for paper, said in verdicts.items():
        _count_study(score, results.papers[paper], relevant=True in said)
        score.conflicts += len(said) > 1
    named = {label.study.id for label in labelled if label.study}
    score.papers_without_label = sum(p.status != "duplicate" and p.id not in named for p in results.papers.values())
    return score


def _count_study(score: ScreeningScore, study: SavedPaper, *, relevant: bool) -> None:
    score.decided += study.decided
    included = study.status == "included"
    if included == relevant:
        score.tp += relevant
        score.tn += not relevant
        return
    score.fn += relevant
    score.fp += included
    disagreements = score.missed if relevant else score.wrongly_included
    disagreements.append(Disagreement(study.id, study.title, study.doi, study.reason))


def _score_extraction(results: SavedResults, labels: Labels) -> ExtractionScore:
    score = ExtractionScore(ignored_columns=[key for key in labels.columns if key not in labels.used | OWN_COLUMNS])
    papers, true = _true_rows(results, labels, score)
    found: _Rows = {}
    for row in results.rows:
        values = tuple(loose(row.cells[key]) for key in labels.fields)
        if row.cells["paper"] not in papers:
            score.rows_without_label += 1
        elif any(value is not None for value in values):
            found.setdefault((row.cells["paper"], values), row.cells)

    def only_in(rows: _Rows, other: _Rows) -> list[PaperRow]:
        return [
            PaperRow(row[0], {results.fields[key]: cells[key] for key in labels.fields})
            for row, cells in rows.items()
            if row not in other
        ]

    score.papers, score.missed, score.extra = len(papers), only_in(true, found), only_in(found, true)
    score.tp, score.fp, score.fn = len(true) - len(score.missed), len(score.extra), len(score.missed)
    score.fields = {results.fields[key]: _score_field(true, found, place) for place, key in enumerate(labels.fields)}
    return score


def _true_rows(results: SavedResults, labels: Labels, score: ExtractionScore) -> tuple[set[str], _Rows]:
    """Return the labelled papers and their rows. A line with no values says that its paper has no rows."""
    kinds = {key: field_kind(results, key) for key in labels.fields}
    readers = label_readers(results, labels, kinds)
    papers: set[str] = set()
    rows: _Rows = {}
    for label, study in _settled(labels.lines, score.unscored):
        papers.add(study.id)
        values = tuple(read(label.cells[key]) for key, read in readers.items())
        score.not_numbers += (
            LabelProblem(label.line, label.cells[key], f"in the column {results.fields[key]}")
            for key, value in zip(kinds, values, strict=True)
            if kinds[key] == "number" and isinstance(value, str)
        )
        if any(value is not None for value in values):
            score.unscored.duplicates += (study.id, values) in rows
            rows.setdefault((study.id, values), label.cells)
    return papers, rows


def _score_field(true: _Rows, found: _Rows, place: int) -> Counts:
    wanted, got = (
        Counter((paper, values[place]) for paper, values in rows if values[place] is not None) for rows in (true, found)
    )
    right = (wanted & got).total()
    return Counts(tp=right, fp=got.total() - right, fn=wanted.total() - right)

"""Comparing two results folders."""

import difflib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .changes import Comparison, Flip, PaperChanges, PromptChange, Rename, RowChange, RowChanges, SettingChange
from .saved import SavedPaper, SavedResults
from .values import Value, exact

_T = TypeVar("_T")
_Pairs = list[tuple[SavedPaper, SavedPaper]]


class _Row(NamedTuple):
    study: tuple[str, str]
    values: tuple[Value, ...]
    cells: Mapping[str, str]


def compare(old: Path, new: Path) -> Comparison:
    """Tell what differs between two results folders. Raises UsageError."""
    before, after = SavedResults(old), SavedResults(new)
    pairs, removed, added = _pair_up(
        list(before.papers.values()), list(after.papers.values()), _PAPER_KEYS, _same_paper
    )
    pairs.sort(key=lambda pair: pair[1].id)
    papers = PaperChanges(
        added=[paper.id for paper in added],
        removed=[paper.id for paper in removed],
        changed=[now.id for was, now in pairs if was.digest and now.digest and was.digest != now.digest],
        renamed=[Rename(was.id, now.id) for was, now in pairs if was.id != now.id],
    )
    # Which of a study's versions is kept can change, so verdicts and rows are compared study by study.
    studies = list({(was.id, now.id): (was, now) for was, now in _kept(before, after, pairs)}.values())
    flips = [
        Flip(now.id, now.title, was.status, now.status, was.reason, now.reason)
        for was, now in studies
        if was.status != now.status
    ]
    rows = _compare_rows(before, after, studies)
    return Comparison(flips, rows, papers, _compare_prompts(before.run, after.run), _compare_settings(before, after))


def _pair_up(
    old: list[_T], new: list[_T], keys: Iterable[Callable[[_T], Hashable]], fits: Callable[[_T, _T], bool] | None = None
) -> tuple[list[tuple[_T, _T]], list[_T], list[_T]]:
    """Pair what each key in turn finds equal; an empty key pairs nothing. Return the pairs, and the rest of each."""
    pairs: list[tuple[_T, _T]] = []
    for key in keys:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for place, item in enumerate(old):
            waiting[key(item)].append(place)
        taken, rest = set(), []
        for item in new:
            places = waiting.get(found) if (found := key(item)) else None
            if places and (fits is None or fits(old[places[0]], item)):
                taken.add(places[0])
                pairs.append((old[places.popleft()], item))
            else:
                rest.append(item)
        old, new = [item for place, item in enumerate(old) if place not in taken], rest
    return pairs, old, new


_PAPER_KEYS: Sequence[Callable[[SavedPaper], Hashable]] = (
    lambda paper: (paper.id, paper.digest, paper.identity.doi, paper.identity.title),
    lambda paper: paper.digest and (paper.digest, paper.identity.doi),
    lambda paper: paper.identity.doi and (paper.id, paper.identity.doi),
    lambda paper: paper.identity.doi,
    lambda paper: paper.digest,
    lambda paper: (paper.id, paper.identity.title),
    lambda paper: paper.identity.distinct_title,
    # An edited file is still that file, but a record's number passes to another paper when an export is refreshed.
    lambda paper: "#" not in paper.id and paper.id,
)


def _same_paper(old: SavedPaper, new: SavedPaper) -> bool:
    return not old.identity.has_other_doi(new.identity)


def _kept(before: SavedResults, after: SavedResults, pairs: _Pairs) -> Iterator[tuple[SavedPaper, SavedPaper]]:
    return ((before.kept(was), after.kept(now)) for was, now in pairs)


def _compare_rows(before: SavedResults, after: SavedResults, studies: _Pairs) -> RowChanges:
    shared = [key for key in after.fields if key in before.fields]
    successors = {was.id: ("new", now.id) for was, now in studies}

    def rows(results: SavedResults, study: Callable[[str], tuple[str, str]]) -> list[_Row]:
        return [
            _Row(study(row.cells["paper"]), tuple(exact(row.cells[key]) for key in shared), row.cells)
            for row in results.rows
        ]

    old = rows(before, lambda paper: successors.get(paper, ("old", paper)))
    new = rows(after, lambda paper: ("new", paper))
    unchanged, old, new = _pair_up(old, new, [lambda row: row.values and (row.study, row.values)])
    changed, old, new = _pair_up(old, new, _likenesses(len(shared)))

    def change(was: _Row | None, now: _Row | None, shown: _Row) -> RowChange:
        return RowChange(shown.study[1], _named(before, was), _named(after, now), shown.cells.get("quote", ""))

    return RowChanges(
        added=[change(None, row, row) for row in new],
        removed=[change(row, None, row) for row in old],
        changed=[change(was, now, now) for was, now in sorted(changed, key=lambda pair: pair[1].study)],
        unchanged=len(unchanged),
    )


def _likenesses(width: int) -> Iterator[Callable[[_Row], Hashable]]:
    """Yield the keys under which two rows are one row that changed, the closest likeness first."""

    def all_but(place: int, row: _Row, *, quoted: bool) -> Hashable:
        rest = row.values[:place] + row.values[place + 1 :]
        return any(value is not None for value in rest) and (row.study, rest, quoted and row.cells.get("quote"))

    def quote_and(place: int, row: _Row) -> Hashable:
        quote = row.cells.get("quote")
        return quote and row.values[place] is not None and (row.study, quote, row.values[place])

    for quoted in (True, False):
        yield from (partial(all_but, place, quoted=quoted) for place in reversed(range(width)))
    yield from (partial(quote_and, place) for place in range(width))


def _named(results: SavedResults, row: _Row | None) -> dict[str, str] | None:
    return row and {name: row.cells[key] for key, name in results.fields.items()}


def _compare_prompts(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[PromptChange]:
    was, now = (
        {name: stage.get("prompt") or "" for name, stage in run.get("stages", {}).items()} for run in (old, new)
    )
    changes = []
    for stage in {**was, **now}:
        lines = difflib.unified_diff(was.get(stage, "").splitlines(), now.get(stage, "").splitlines(), n=1, lineterm="")
        if diff := list(lines)[2:]:
            changes.append(PromptChange(stage, diff))
    return changes


def _compare_settings(before: SavedResults, after: SavedResults) -> list[SettingChange]:
    old, new = _settings(before), _settings(after)
    return [
        SettingChange(name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)
    ]


def _settings(results: SavedResults) -> dict[str, Any]:
    run = results.run
    settings = dict(_flattened(run.get("settings", {})))
    settings |= {name: run.get(name) for name in ("model", "version", "partial")}
    settings["columns"] = list(results.fields.values())
    for name, stage in run.get("stages", {}).items():
        settings |= {f"{name}.{key}": stage.get(key) for key in ("temperature", "votes")}
        if stage.get("model") != run.get("model"):
            settings[f"{name}.model"] = stage.get("model")
    return settings


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value

"""The line numbers in a manuscript's margin."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from .glyphs import Glyphs
from .lines import Line

_LEADING = re.compile(r"([0-9]{1,5})(?:\s+|$)")
_TRAILING = re.compile(r"\s+([0-9]{1,5})$")


class _Number(NamedTuple):
    value: int
    place: int
    """The index of its line."""
    left: float
    right: float
    rest: Line | None


def without_line_numbers(lines: list[Line], glyphs: Glyphs) -> list[Line]:
    for pattern in (_LEADING, _TRAILING):
        found = [
            (place, match)
            for place, line in enumerate(lines)
            if (match := _find(pattern, glyphs.text, line)) and not line.turn
        ]
        if len(found) < 3:
            continue
        numbers = [_number(match, place, lines[place], glyphs) for place, match in found]
        rests = {
            number.place: number.rest
            for column in _columns(numbers)
            if _counts_lines(column, lines)
            for number in column
        }
        lines = [kept for place, line in enumerate(lines) if (kept := rests.get(place, line))]
    return lines


def _find(pattern: re.Pattern[str], text: str, line: Line) -> re.Match[str] | None:
    if pattern is _LEADING:
        return pattern.match(text, line.start, line.end)
    return pattern.search(text, max(line.start, line.end - 9), line.end) if text[line.end - 1].isdigit() else None


def _number(match: re.Match[str], place: int, line: Line, glyphs: Glyphs) -> _Number:
    left, right = glyphs.origin(match.start(1), 0)[0], glyphs.right(match.end(1) - 1, 0)
    if match.span() == (line.start, line.end):
        rest = None
    elif match.start() == line.start:
        rest = replace(line, start=match.end(), left=glyphs.origin(match.end(), 0)[0])
    else:
        rest = replace(line, end=match.start(), right=glyphs.right(match.start() - 1, 0))
    return _Number(int(match[1]), place, left, right, rest)


def _columns(numbers: list[_Number]) -> list[list[_Number]]:
    columns: list[list[_Number]] = []
    for number in sorted(numbers, key=lambda number: number.left):
        if columns and number.left < columns[-1][0].right:
            columns[-1].append(number)
        else:
            columns.append([number])
    return [sorted(column) for column in columns if len(column) >= 3]


def _counts_lines(column: list[_Number], lines: list[Line]) -> bool:
    """Whether the numbers count up evenly, in a strip that no other text enters, as a table's header would."""
    steps = [after.value - before.value for before, after in pairwise(column)]
    if max(steps.count(1), steps.count(5)) < 0.8 * len(steps):
        return False
    rests = {number.place: number.rest for number in column}
    baselines = [lines[place].baseline for place in rests]
    size = lines[column[0].place].size
    top, bottom = min(baselines) - 2.5 * size, max(baselines)
    texts = [rests.get(place, line) for place, line in enumerate(lines) if top <= line.baseline <= bottom]
    beside = [line for line in texts if line and not line.turn]
    left, right = min(number.left for number in column), max(number.right for number in column)
    is_in_margin = all(line.left > right for line in beside) or all(line.right < left for line in beside)
    prose = sum(30 < line.end - line.start > (line.right - line.left) / line.size / 0.62 for line in beside)
    return is_in_margin and prose >= 0.25 * len(beside)

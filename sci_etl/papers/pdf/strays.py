"""Superscripts and subscripts that are drawn apart from their line, as in pages printed from a browser."""

import re
from bisect import bisect_left

from .glyphs import Glyphs
from .lines import Line

_WORD = re.compile(r"\S+")
_MARK = re.compile(r"(?:[-−–+]?[\d,.–]+[-−+]?|[^\W\d_]{1,3}|[-−+])")


def take_strays(lines: list[Line], glyphs: Glyphs, usual_size: float) -> dict[int, str]:
    """Remove each line that is only such marks. Return the marks by the index of the glyph that they follow."""
    marks: dict[int, str] = {}
    small = [line for line in lines if line.size < 0.9 * usual_size and line.end - line.start < 40]
    if not small:
        return marks
    hosts = sorted([line for line in lines if line.end - line.start > 5], key=lambda line: line.baseline)
    baselines = [line.baseline for line in hosts]
    taken = set()
    for line in small:
        near = hosts[
            bisect_left(baselines, line.baseline - line.size) : bisect_left(baselines, line.baseline + line.size)
        ]
        near = [host for host in near if _can_hold(host, line)]
        if near and (placed := _placed(line, near, glyphs)):
            taken.add(id(line))
            for index, mark in placed:
                marks[index] = marks.get(index, "") + mark
    lines[:] = [line for line in lines if id(line) not in taken]
    return marks


def _can_hold(host: Line, line: Line) -> bool:
    rise = (host.baseline - line.baseline) / host.size
    return line.size < 0.9 * host.size and host.turn == line.turn and (0.15 < rise < 0.62 or -0.4 < rise < -0.08)


def _placed(line: Line, hosts: list[Line], glyphs: Glyphs) -> list[tuple[int, str]]:
    """Where each word of `line` touches a glyph of a host, or nothing unless they all do."""
    placed = []
    for word in _WORD.finditer(glyphs.text, line.start, line.end):
        left = glyphs.origin(word.start(), line.turn)[0]
        host = next((host for host in hosts if host.left < left < host.right + line.size), None)
        if host is None or not _MARK.fullmatch(word[0]):
            return []
        printed = [at for at in range(host.start, host.end) if not glyphs.text[at].isspace()]
        place = bisect_left(printed, left - 0.1 * line.size, key=lambda at: glyphs.origin(at, line.turn)[0])
        index = printed[max(0, place - 1)]
        if abs(left - glyphs.right(index, line.turn)) > 0.25 * host.size:
            return []
        is_raised = line.baseline < host.baseline
        placed.append((index, "^" + re.sub("^[−–]", "-", word[0]) if is_raised else word[0]))
    return placed

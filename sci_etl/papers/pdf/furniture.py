"""Running heads, footers, page numbers and download stamps."""

import re
from collections import defaultdict
from itertools import chain, takewhile

from .lines import Body, Line, is_caption

_NUMBER = re.compile(r"[0-9]{1,6}")
_LOWER_CASE_WORDS = re.compile(r" [a-z]+ [a-z]+ ")
_DEEPEST = 5
"""The most lines that a head or a footer has."""

_Key = tuple[str, int, int | None]


def take_furniture(pages: list[list[Line]], body: Body) -> list[Line]:
    """Remove the lines that recur at the edge of nearby pages and stand apart from the text, and return them."""
    edges = [edge for lines in pages for edge in _edges(lines)]
    keys = {id(line): _keys(line) for edge in edges for line in edge[:_DEEPEST] if not _is_content(line, body)}
    seen: defaultdict[_Key, set[int]] = defaultdict(set)
    for line in chain.from_iterable(edges):
        for key in keys.get(id(line), ()):
            seen[key].add(line.page)
    least = 2 if len(pages) <= 6 else 3

    def recurs(line: Line) -> bool:
        nearby = (line.page - 2, line.page - 1, line.page + 1, line.page + 2)
        return any(len(seen[key]) >= least and not seen[key].isdisjoint(nearby) for key in keys.get(id(line), ()))

    taken: dict[int, Line] = {}
    for edge in edges:
        depth = len(list(takewhile(recurs, edge[:_DEEPEST])))
        while depth and not _stands_apart(edge, depth):
            depth -= 1
        taken.update({id(line): line for line in edge[:depth]})
    if len(taken) == sum(map(len, pages)):
        return []
    for lines in pages:
        lines[:] = [line for line in lines if id(line) not in taken]
    return list(taken.values())


def _edges(lines: list[Line]) -> list[list[Line]]:
    """For each direction of writing, the outermost lines at the top and at the bottom, from the outside in."""
    edges = []
    for turn in {line.turn for line in lines}:
        ordered = sorted([line for line in lines if line.turn == turn], key=lambda line: line.baseline)
        edges += [ordered[: _DEEPEST + 1], ordered[: -_DEEPEST - 2 : -1]]
    return edges


def _keys(line: Line) -> list[_Key]:
    """The line as it is, and with its first or last numbers taken for the page number."""
    text, size = line.text, round(line.size)
    numbers = list(_NUMBER.finditer(text))
    # Facing pages have the number at opposite ends, so its place is left out of the key.
    return [(text, size, None)] + [
        ((text[: number.start()] + text[number.end() :]).replace(" ", ""), size, int(number[0]) - line.page)
        for number in (numbers if len(numbers) < 4 else (numbers[0], *numbers[-2:]))
    ]


def _is_content(line: Line, body: Body) -> bool:
    is_sentence = line.size >= body.size and line.text.endswith(".") and _LOWER_CASE_WORDS.search(line.text)
    return len(line.cells) > 3 or is_caption(line.text) or bool(is_sentence)


def _stands_apart(edge: list[Line], depth: int) -> bool:
    if depth == len(edge):
        return True
    outer, inner = edge[depth - 1], edge[depth]
    gap = abs(outer.baseline - inner.baseline)
    return gap > 1.55 * min(outer.size, inner.size) or (outer.text.isdigit() and gap > outer.size)

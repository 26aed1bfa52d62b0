"""Running heads, footers, page numbers and download stamps."""

import re
from collections import defaultdict

from .lines import Line, is_caption

_NUMBER = re.compile(r"[0-9]{1,6}")
_DEEPEST = 5
"""The most lines that a head or a footer has."""

_Key = tuple[str, int]


def take_furniture(pages: list[list[Line]]) -> list[Line]:
    """Remove the lines that recur at the edge of nearby pages and stand apart from the text, and return them."""
    edges = [_edges(lines) for lines in pages]
    seen: defaultdict[_Key, set[int]] = defaultdict(set)
    for line in (line for page in edges for edge in page for line in edge[:_DEEPEST]):
        for key in _keys(line):
            seen[key].add(line.page)
    least = 2 if len(pages) <= 6 else 3

    def recurs(line: Line) -> bool:
        nearby = {line.page + step for step in (-2, -1, 1, 2)}
        return any(len(seen[key]) >= least and not nearby.isdisjoint(seen[key]) for key in _keys(line))

    furniture = []
    for lines, page_edges in zip(pages, edges, strict=True):
        taken = {}
        for edge in page_edges:
            depth = 0
            while depth < min(len(edge), _DEEPEST) and recurs(edge[depth]) and not _is_content(edge[depth]):
                depth += 1
            while depth and not _stands_apart(edge, depth):
                depth -= 1
            taken.update({id(line): line for line in edge[:depth]})
        furniture += taken.values()
        lines[:] = [line for line in lines if id(line) not in taken]
    return furniture


def _edges(lines: list[Line]) -> list[list[Line]]:
    """For each direction of writing, the outermost lines at the top and at the bottom, from the outside in."""
    edges = []
    for turn in {line.turn for line in lines}:
        ordered = sorted([line for line in lines if line.turn == turn], key=lambda line: line.baseline)
        edges += [ordered[: _DEEPEST + 1], ordered[: -_DEEPEST - 2 : -1]]
    return edges


def _keys(line: Line) -> list[_Key]:
    """The line as it is, and with its first or last number taken for the page number."""
    text, size = line.text.replace(" ", ""), round(line.size)
    numbers = list(_NUMBER.finditer(line.text))
    # Facing pages have the number at opposite ends, so its place is left out of the key.
    counted = (
        f"{line.text[: number.start()]}{line.text[number.end() :]}#{int(number[0]) - line.page}".replace(" ", "")
        for number in (*numbers[:1], *numbers[-2:])
    )
    return [(key, size) for key in (text, *counted)]


def _is_content(line: Line) -> bool:
    return len(line.cells) > 3 or is_caption(line.text)


def _stands_apart(edge: list[Line], depth: int) -> bool:
    if depth == len(edge):
        return True
    outer, inner = edge[depth - 1], edge[depth]
    gap = abs(outer.baseline - inner.baseline)
    return gap > 1.55 * min(outer.size, inner.size) or (outer.text.isdigit() and gap > outer.size)

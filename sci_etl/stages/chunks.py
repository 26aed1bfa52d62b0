"""A paper's lines in chunks that fit a request. No text is left out, and a table's head goes with its rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from operator import itemgetter

from sci_etl.papers.paper import Layout, Paper

CHUNK_CHARS = 48_000
MIN_CHUNK_CHARS = 200
"""A chunk of this size is not split again."""

_NO_LAYOUT = Layout()
_first = itemgetter(0)


class Lines:
    """A paper's text by line number, from 0."""

    def __init__(self, paper: Paper) -> None:
        self.text = paper.text or "\n".join(filter(None, (paper.title, paper.abstract)))
        self.lines = self.text.split("\n")
        self.layout = paper.layout or _NO_LAYOUT

    def page(self, line: int) -> int | None:
        after = bisect_right(self.layout.pages, line, key=_first)
        return self.layout.pages[after - 1][1] if after else None

    def section(self, line: int) -> str:
        after = bisect_right(self.layout.headings, line)
        return self.lines[self.layout.headings[after - 1]] if after else ""

    def table_head(self, line: int) -> range:
        """The caption and header lines above `line`, if it is in a table."""
        if after := bisect_right(self.layout.tables, line, key=_first):
            first, body, end = self.layout.tables[after - 1]
            if line < end:
                return range(first, min(body, line))
        return range(0)


@dataclass(slots=True)
class Chunk:
    texts: list[str]
    """The lines to send. One that is longer than a chunk comes in pieces."""
    origins: Sequence[int]
    """The paper's line for each of `texts`."""
    repeated: int = 0
    """How many of the first lines are the head of a table that began in an earlier chunk."""

    def can_split(self) -> bool:
        size = 0
        for position in range(self.repeated, len(self.texts)):
            if (size := size + len(self.texts[position])) > MIN_CHUNK_CHARS:
                return True
        return False


def make_chunks(lines: Lines, limit: int) -> list[Chunk]:
    if len(lines.text) <= limit:
        return [Chunk(lines.lines, range(len(lines.lines)))] if lines.text and not lines.text.isspace() else []
    pieces = [(piece, origin) for origin, line in enumerate(lines.lines) for piece in _pieces(line, limit)]
    texts, origins = [piece for piece, _ in pieces], [origin for _, origin in pieces]
    ends = [0, *accumulate(len(text) + 1 for text in texts)]
    chunks = []
    start = 0
    while start < len(texts):
        head = sum(len(lines.lines[line]) + 1 for line in lines.table_head(origins[start]))
        end = max(start + 1, bisect_right(ends, ends[start] + max(limit - head, limit // 2) + 1) - 1)
        chunks.append(_with_head(lines, texts[start:end], origins[start:end]))
        start = end
    return chunks


def halves(lines: Lines, chunk: Chunk) -> tuple[Chunk, Chunk]:
    """Split a chunk at the end of the line nearest its middle, or within its only line."""
    texts, origins = chunk.texts[chunk.repeated :], chunk.origins[chunk.repeated :]
    if len(texts) == 1:
        cut = _cut(texts[0], 0, len(texts[0]) // 2 + 1)
        texts, origins = [texts[0][:cut].rstrip(), texts[0][cut:]], [origins[0]] * 2
    ends = list(accumulate(map(len, texts)))
    middle = min(bisect_left(ends, ends[-1] // 2) + 1, len(texts) - 1)
    return _with_head(lines, texts[:middle], origins[:middle]), _with_head(lines, texts[middle:], origins[middle:])


def _with_head(lines: Lines, texts: list[str], origins: Sequence[int]) -> Chunk:
    head = lines.table_head(origins[0])
    return Chunk([lines.lines[line] for line in head] + texts, [*head, *origins], len(head))


def _pieces(line: str, limit: int) -> Iterator[str]:
    start = 0
    while len(line) - start > limit:
        end = _cut(line, start, limit)
        yield line[start:end].rstrip()
        start = end
    if start < len(line):
        yield line[start:]


def _cut(line: str, start: int, size: int) -> int:
    """Where to end a piece: after a clause if there is one, and never inside a word or number if it can be helped."""
    for separator in (". ", "; ", ", ", " "):
        if (found := line.rfind(separator, start + size // 2, start + size)) >= 0:
            return found + len(separator)
    return start + size


def numbered(texts: list[str]) -> str:
    """Return the lines as `[N] text`."""
    parts = _labels(len(texts).bit_length())[: 2 * len(texts)]
    parts[1::2] = texts
    return "".join(parts)


@cache
def _labels(bits: int) -> list[str]:
    """Labels with a gap after each. Filling the gaps is four times as fast as formatting each line."""
    return [part for n in range(1, 2**bits + 1) for part in (f"\n[{n}] " if n > 1 else "[1] ", "")]

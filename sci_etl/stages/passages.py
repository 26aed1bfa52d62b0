"""The text that rows are checked against. Whatever takes a pass over all of it is worked out on first need."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from .chunks import Chunk, Lines
from .numbers import UsesComma, significant_digits, uses_decimal_comma, without_marks
from .spelling import first_word
from .words import find_exact, find_folded, fold, squash

_SEARCHES_BEFORE_INDEX = 200


class Source(Lines):
    """A whole paper."""

    _searches = 0

    def uses_comma(self) -> bool:
        return self._uses_comma

    def holds(self, value: str) -> bool:
        self._searches += 1
        if self._searches > _SEARCHES_BEFORE_INDEX and not self._fragments.issuperset(_fragments(squash(fold(value)))):
            return False
        return find_exact(self.text, value) >= 0 or find_folded(*self._folded, value) is not None

    @cached_property
    def _fragments(self) -> set[str]:
        """Rules out most absent values at once, so that a long paper is not read through for each of many rows."""
        return set(_fragments(self._folded[1]))

    @cached_property
    def _uses_comma(self) -> bool:
        return uses_decimal_comma(self.text)

    @cached_property
    def _folded(self) -> tuple[str, str]:
        folded = fold(self.text)
        return folded, squash(folded)


class Passage:
    """The chunk that one answer is about. Its lines are known by their position, from 0."""

    def __init__(self, source: Source, chunk: Chunk, body: str) -> None:
        self.source = source
        self.texts = chunk.texts
        self.origins = chunk.origins
        self._body = body

    def holds(self, value: str) -> bool:
        """Whether a text value is anywhere in the paper. In a long one, this chunk is the place to look first."""
        is_long = len(self.source.text) > len(self._body)
        return (is_long and find_exact(self._text, value) >= 0) or self.source.holds(value)

    def with_head(self, position: int) -> Sequence[str]:
        """A line, and then the caption and header of the table that it is in."""
        if not self.source.layout.tables:
            return (self.texts[position],)
        head = self.source.table_head(self.origins[position])
        return [self.texts[position], *(self.source.lines[line] for line in head)]

    def is_head(self, position: int) -> bool:
        origin = self.origins[position]
        return origin in self.source.table_head(origin + 1)

    def uses_comma_for(self, given: object) -> UsesComma:
        """How to read a number that the model wrote as text: it may have copied `1.037`, or put it for `1,037`."""
        if isinstance(given, str) and "," not in given and "." in given:
            return lambda: self.source.uses_comma() and given in self._body
        return self.source.uses_comma

    def quote(self, positions: Sequence[int]) -> str:
        """Join lines, with an ellipsis for a gap. A table's head and rows get lines of their own."""
        if len(positions) == 1 and not self.source.layout.tables:
            return self.texts[positions[0]]
        parts: list[str] = []
        shown: set[int] = set()
        was_table = False
        for position in positions:
            origin = self.origins[position]
            head = self.source.table_head(origin)
            parts.append("\n" if head or was_table else " " if {origin, origin - 1} & shown else " … ")
            parts += [self.source.lines[line] + "\n" for line in head if line not in shown]
            parts.append(self.texts[position])
            shown.update(head, (origin,))
            was_table = bool(head)
        return "".join(parts[1:])

    def lines_with_text(self, value: str) -> Iterator[int]:
        """Yield the lines that may hold a text value, the likeliest first. Some come twice."""
        yield from _lines_with(self._body, value)
        if needle := squash(fold(value)):
            yield from _lines_with(self._squashed, needle)

    def lines_with_number(self, value: float) -> Iterator[int]:
        yield from _lines_with(self._body, repr(abs(value)).removesuffix(".0"))
        yield from _lines_with(self._unmarked, significant_digits(value))
        if value >= 0 and value == int(value):
            yield from _lines_with(self._body, first_word(int(value))[1:])

    @cached_property
    def _text(self) -> str:
        return "\n".join(self.texts)

    @cached_property
    def _squashed(self) -> str:
        return squash(fold("\0".join(self.texts))).replace("\0", "\n")

    @cached_property
    def _unmarked(self) -> str:
        return without_marks(self._text)


def _fragments(text: str) -> Iterator[str]:
    return (text[start : start + 5] for start in range(len(text) - 4))


def _lines_with(text: str, needle: str) -> Iterator[int]:
    line = start = 0
    while (found := text.find(needle, start)) >= 0:
        line += text.count("\n", start, found)
        yield line
        if (start := text.find("\n", found)) < 0:
            return

"""The lines of a page that has a text layer, in the order in which the file draws them."""

import re
from collections import Counter
from collections.abc import Iterator

from .characters import Speller
from .glyphs import Glyphs
from .line_numbers import without_line_numbers
from .lines import TABLE_CAPTION, Cell, Line

_PIECE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?(?: ?\ufffe)?")
_WORD = re.compile(r"\S+")
_LETTERS = re.compile(r"[^\W\d_]{3}")
_PROSE = re.compile(r" [a-z]+ [a-z]+ [a-z]+ [a-z]+ ")
_CELL_GAP = 0.6
_WIDEST_PROSE = 0.56
"""Running text takes up less than this share of its type size for each character."""


def read_lines(glyphs: Glyphs, page: int, after_table: bool) -> list[Line]:
    """`after_table` says that a table may run on from the page before."""
    lines = without_line_numbers(_mended(_pieces(glyphs, page)), glyphs)
    if not lines:
        return []
    usual_font = Counter([line.font for line in lines]).most_common(1)[0][0]
    has_table = after_table or any(TABLE_CAPTION.match(glyphs.text, line.start, line.end) for line in lines)
    speller = Speller(glyphs)
    for line in lines:
        if line.font != usual_font:
            line.one_font = _has_one_font(line, glyphs)
        is_sparse = line.right - line.left > _WIDEST_PROSE * line.size * (line.end - line.start)
        if is_sparse or (has_table and not _PROSE.search(glyphs.text, line.start, line.end)):
            line.cells = _cells(line, glyphs, speller)
        if line.cells:
            line.text = " ".join([cell.text for cell in line.cells])
        else:
            line.text = speller.spell(line, line.start, line.end)
    return [line for line in lines if line.text]


def _pieces(glyphs: Glyphs, page: int) -> Iterator[Line]:
    for match in _PIECE.finditer(glyphs.text):
        start, end = match.span()
        piece = _measure(glyphs, start, end, page)
        if abs(glyphs.origin(end - 1, piece.turn)[1] - piece.baseline) < 0.7 * piece.size and piece.left < piece.right:
            yield piece
        else:  # PDFium runs lines together, above all on their side. The words are put back together as lines.
            yield from (_measure(glyphs, *word.span(), page) for word in _WORD.finditer(glyphs.text, start, end))


def _measure(glyphs: Glyphs, start: int, end: int, page: int) -> Line:
    # The ends of a line are often a mark or a label in another type, so a word within it stands for the whole.
    word = _LETTERS.search(glyphs.text, (start + end) // 2, end) or _LETTERS.search(glyphs.text, start, end)
    typical = word.start() + 1 if word else start
    size, turn = glyphs.size_and_turn(typical)
    left, baseline = glyphs.origin(start, turn)
    if word:
        baseline = glyphs.origin(typical, turn)[1]
    right = glyphs.right(end - 1, turn)
    return Line("", left, right, baseline, size, page, glyphs.font(typical), turn, True, (), start, end)


def _mended(pieces: Iterator[Line]) -> list[Line]:
    """Join the pieces into which PDFium cuts a line at its superscripts."""
    lines: list[Line] = []
    for piece in pieces:
        if not lines or not _goes_on(lines[-1], piece):
            lines.append(piece)
            continue
        line = lines[-1]
        if (
            (piece.size > line.size * 1.1 and piece.end - piece.start > 1)
            or line.end - line.start == 1 < (piece.end - piece.start)
            and piece.size > line.size * 0.85
        ):
            line.size, line.baseline, line.font = piece.size, piece.baseline, piece.font
        line.right, line.end = piece.right, piece.end
    return lines


def _goes_on(line: Line, piece: Line) -> bool:
    size = max(line.size, piece.size)
    return (
        abs(piece.baseline - line.baseline) < 0.62 * size
        and -0.8 * size < piece.left - line.right < 0.9 * size
        and piece.turn == line.turn
    )


def _has_one_font(line: Line, glyphs: Glyphs) -> bool:
    first = _LETTERS.search(glyphs.text, line.start, line.end)
    last = line.end - 1
    while last > line.start and not glyphs.text[last].isalpha():
        last -= 1
    return first is None or glyphs.font(first.start()) == line.font == glyphs.font(last)


def _cells(line: Line, glyphs: Glyphs, speller: Speller) -> tuple[Cell, ...]:
    cells = []
    left, start, word_end = line.left, line.start, None
    for word in _WORD.finditer(glyphs.text, line.start, line.end):
        if word_end is not None:
            right, next_left = glyphs.right(word_end - 1, line.turn), glyphs.origin(word.start(), line.turn)[0]
            if next_left - right > _CELL_GAP * line.size:
                cells.append(Cell(left, right, speller.spell(line, start, word_end)))
                left, start = next_left, word.start()
        word_end = word.end()
    return (*cells, Cell(left, line.right, speller.spell(line, start, line.end))) if cells else ()

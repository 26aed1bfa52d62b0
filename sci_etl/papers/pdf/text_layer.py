"""The lines of a page that has a text layer, in the order in which the file draws them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from .characters import Speller
from .glyphs import Glyphs
from .line_numbers import without_line_numbers
from .lines import TABLE_CAPTION, Cell, Line
from .operators import with_true_operators
from .strays import take_strays

_PIECE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?(?: ?\ufffe)?")
_WORD = re.compile(r"\S+")
_LETTERS = re.compile(r"[^\W\d_]{3}")
_PLAIN_WORD = re.compile(r" [^\W\d_]{3}")
_PROSE = re.compile(r" [a-z]+ [a-z]+ [a-z]+ [a-z]+ ")
_CELL_GAP = 0.6
_WIDEST_PROSE = 0.56
"""Running text takes up less than this share of its type size for each character."""


def read_lines(glyphs: Glyphs, page: int, after_table: bool) -> list[Line]:
    """`after_table` says that a table may run on from the page before."""
    lines = without_line_numbers(_mended(_pieces(glyphs, page)), glyphs)
    if not lines:
        return []
    long_lines = [line for line in lines if line.end - line.start > 30] or lines
    usual_font, usual_size = Counter([(line.font, line.size) for line in long_lines]).most_common(1)[0][0]
    glyphs.text = with_true_operators(glyphs, usual_font)
    has_table = after_table or any(TABLE_CAPTION.match(glyphs.text, line.start, line.end) for line in lines)
    speller = Speller(glyphs, take_strays(lines, glyphs, usual_size))
    for above, line in pairwise([lines[-1], *lines]):
        if line.font != usual_font:
            line.one_font = _has_one_font(line, glyphs)
        is_sparse = line.right - line.left > _WIDEST_PROSE * line.size * (line.end - line.start)
        if is_sparse or (has_table and not _is_running_text(line, above, glyphs.text)):
            line.cells = _cells(line, glyphs, speller)
        if line.cells:
            line.text = " ".join([cell.text for cell in line.cells])
        else:
            line.text = speller.spell(line, line.start, line.end)
    return [line for line in lines if line.text]


def _pieces(glyphs: Glyphs, page: int) -> Iterator[Line]:
    for match in _PIECE.finditer(glyphs.text):
        start, end = match.span()
        if glyphs.is_clipped(start) and glyphs.is_clipped(end - 1):
            continue
        piece = _measure(glyphs, start, end, page)
        if piece.left < piece.right and _is_level(piece, glyphs):
            yield piece
            continue
        # PDFium runs lines together, above all on their side. The words are put back together as lines.
        for word in _WORD.finditer(glyphs.text, start, end):
            if not glyphs.is_clipped(word.start()):
                yield _measure(glyphs, *word.span(), page)


def _is_level(piece: Line, glyphs: Glyphs) -> bool:
    first, last = glyphs.origin(piece.start, piece.turn)[1], glyphs.origin(piece.end - 1, piece.turn)[1]
    return abs(first - piece.baseline) < 0.7 * piece.size > abs(last - piece.baseline)


def _measure(glyphs: Glyphs, start: int, end: int, page: int) -> Line:
    # The ends of a line are often a mark or a label in another type, so a word within it stands for the whole.
    word = _PLAIN_WORD.search(glyphs.text, (start + end) // 2, end) or _LETTERS.search(glyphs.text, start, end)
    typical = word.start() + 1 if word else start
    size, turn = glyphs.size_and_turn(typical)
    left, baseline = glyphs.origin(start, turn)
    if word and (word_baseline := glyphs.origin(typical, turn)[1]) != baseline:
        start_size = glyphs.size_and_turn(start)[0]
        if size < start_size < 1.7 * size and 0 < word_baseline - baseline < size / 2:  # The word is a subscript.
            size = start_size
        else:
            baseline = word_baseline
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
        began_with_mark = piece.size > line.size * (1.1 if line.end - line.start > 1 else 0.85)
        if began_with_mark and piece.end - piece.start > 1:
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


def _is_running_text(line: Line, above: Line, text: str) -> bool:
    is_justified = abs(line.left - above.left) + abs(line.right - above.right) < 1
    return is_justified and not above.cells and _PROSE.search(text, line.start, line.end) is not None


def _has_one_font(line: Line, glyphs: Glyphs) -> bool:
    first = _LETTERS.search(glyphs.text, line.start, line.end)
    last = line.end - 1
    while last > line.start and not glyphs.text[last].isalpha():
        last -= 1
    return first is None or glyphs.font(first.start()) == line.font == glyphs.font(last)


def _cells(line: Line, glyphs: Glyphs, speller: Speller) -> tuple[Cell, ...]:
    cells = []
    least_gap = _CELL_GAP * line.size
    cell_start, cell_left = line.start, line.left
    last_end, last_right = line.start, line.left
    for start, end, left, right in _words(line, glyphs):
        gap = left - last_right
        if gap > least_gap or (gap > 0.66 * least_gap and (glyphs.text[last_end - 1] + glyphs.text[start]).isdigit()):
            cells.append(Cell(cell_left, last_right, speller.spell(line, cell_start, last_end)))
            cell_start, cell_left = start, left
        last_end, last_right = end, right
    if not cells:
        return ()
    cells.append(Cell(cell_left, line.right, speller.spell(line, cell_start, line.end)))
    return tuple([cell for cell in cells if cell.text])


def _words(line: Line, glyphs: Glyphs) -> Iterator[tuple[int, int, float, float]]:
    turn = line.turn
    for word in _WORD.finditer(glyphs.text, line.start, line.end):
        start, end = word.span()
        left, right = glyphs.origin(start, turn)[0], glyphs.right(end - 1, turn)
        if right - left < (0.62 * (end - start) + 0.5) * line.size:
            yield start, end, left, right
        else:  # PDFium can leave out the space between two cells, so that 4 and 3 read as 43.
            yield from ((at, at + 1, glyphs.origin(at, turn)[0], glyphs.right(at, turn)) for at in range(start, end))

"""Printed lines, and what the steps of the repair need to know about them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

LINE_END_HYPHEN = "\ufffe"
"""How PDFium marks a hyphen at the end of a line."""

_LABEL = r"(?:(?:Supplementa\w+|Extended Data|Appendix|Online) |S\d+ |e)?"
_NUMBER = r"\s*(?:[A-Z]?[.-]?\d+(?:[.-]\d+)*[a-zA-Z]?|[IVX]+|[A-Z])\b"
# A sentence that starts with "Table 2" goes on in lower case; a caption does not.
_TITLE_FOLLOWS = r"(?:\s*$|\s*[:|–—-]|\.(?!\d)|\s+(?![a-z(]\w)|\s+\(?(?i:cont))"
TABLE_CAPTION = re.compile(
    rf"{_LABEL}(?:(?:T(?i:able(?:au)?|abelle|abel+a|abla|ab\.| a b l e)|Таблица|表|표){_NUMBER}|(?<=\d )Table(?=\.))"
    rf"{_TITLE_FOLLOWS}"
)
FIGURE_CAPTION = re.compile(
    rf"{_LABEL}(?:F(?i:igur[ea]|ig\.?| i g u r e)|Abb(?:ildung|\.)|Scheme|Рис\.|图|図|그림){_NUMBER}{_TITLE_FOLLOWS}"
)
_SENTENCE_END = re.compile(r"[.!?。:][\"'”’)\]]*(?: ?\^[\d,–-]+)?$")


class Cell(NamedTuple):
    left: float
    right: float
    text: str


@dataclass(slots=True)
class Line:
    """Positions are in points, as seen with the line upright: `left` grows along it and `baseline` downwards."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    page: int
    font: bytes = b""
    turn: int = 0
    """Quarter turns between the line and the page."""
    one_font: bool = True
    cells: tuple[Cell, ...] = ()
    """The parts of a line that has wide gaps in it."""
    start: int = 0
    end: int = 0
    """`start` and `end` place the line among the glyphs of its page."""


class Body(NamedTuple):
    """How a paper's running text is set."""

    font: bytes
    size: float
    width: float


def body_style(lines: Iterable[Line]) -> Body:
    long_lines = [line for line in lines if not line.cells]
    # Tables and references are in smaller type and can outweigh the body, but they have less plain prose.
    weights: Counter[tuple[bytes, float]] = Counter()
    for line in long_lines:
        weights[line.font, line.size] += len(line.text) * (1 if "," in line.text or "." in line.text else 4)
    if not weights:
        return Body(b"", 10, 400)
    font, size = max(weights, key=weights.__getitem__)
    widths = sorted(line.right - line.left for line in long_lines if line.size == size and line.font == font)
    return Body(font, size, widths[len(widths) * 2 // 3])


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.045 * one


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-24:]) is not None


def is_caption(text: str) -> bool:
    return bool(TABLE_CAPTION.match(text) or FIGURE_CAPTION.match(text))


def is_right_below(line: Line, above: Line, pitch: float) -> bool:
    """Whether `line` is in the column of `above`, and at most `pitch` times the type size further down."""
    return (
        0.3 * line.size < line.baseline - above.baseline <= pitch * line.size
        and line.left < above.right
        and above.left < line.right
        and line.page == above.page
        and line.turn == above.turn
    )

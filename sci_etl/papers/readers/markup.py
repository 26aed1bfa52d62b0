"""A tree with HTML's tag names, as blocks. The reader of each marked-up format brings its tree into this shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree
from lxml.etree import _Element as Element

from ..document import Block, Heading, Paragraph, Table, UnreadableError
from ..limits import MAX_TEXT_CHARS, TOO_MUCH_TEXT
from ..sections import ABSTRACT_HEADING
from .formulas import mathml_text
from .scripts import END_SUB, END_SUP, SUB, SUP, settle

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("figcaption", "figure", "footer", "header", "hr", "li", "main", "ol", "p", "pre", "section", "summary"),
    *("table", "td", "th", "tr", "ul"),
}
_AROUND = {"sup": (SUP, END_SUP), "sub": (SUB, END_SUB), "br": (" ", ""), **dict.fromkeys(BLOCKS, (" ", " "))}
TABLE_CAPTION = re.compile(
    r"(?:supplementa\w+ |extended data |appendix |S\d+ )?(?:tab(?:le|la|el+[ae]|leau)?|таблиц[ая])\.? ?"
    r"(?:[A-Z]?\.?\d+|[IVX]+\b|[A-Z]?[.:])",
    re.I,
)
_MAX_GUESSED_HEADER_ROWS = 3
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MAX_COLUMNS = 200
_MAX_REPEATED_CHARS = 200


def parse_html(source: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise UnreadableError("The markup is nested too deeply to be read. Use the PDF of this paper.")
    return etree.Element("html") if root is None else root


def check_length(root: Element) -> None:
    """Refuse a paper with too much text before the slow work on it."""
    if root.xpath(f"string-length(normalize-space()) > {MAX_TEXT_CHARS}"):
        raise UnreadableError(TOO_MUCH_TEXT)


def drop(element: Element, replacement: str = "") -> None:
    """Empty an element, and keep the text that follows it."""
    element.tag = "div" if element.tag in BLOCKS else "span"
    tail = element.tail or ""
    element.clear()
    element.text, element.tail = _NOT_XML.sub(" ", replacement), _NOT_XML.sub(" ", tail)


def text_of(*elements: Element | None) -> str:
    """Return all the text of the elements on one line."""
    return settle(" ".join([_marked(element) for element in elements if element is not None]))


def _marked(element: Element) -> str:
    if element.tag == "math":
        return mathml_text(element)
    parts = [element.text or ""]
    for child in element:
        parts += _marked(child), child.tail or ""
    before, after = _AROUND.get(element.tag, ("", ""))
    return before + "".join(parts) + after


def blocks_of(*elements: Element) -> list[Block]:
    """Return the headings, paragraphs and tables of the elements, in reading order."""
    walker = _Walker()
    for element in elements:
        walker.visit(element)
        walker.end_paragraph()
    return _with_captions(walker.blocks)


def abstract_text(*elements: Element) -> str:
    """Return an abstract on one line, with the headings of its sections and without its own."""
    texts = [
        block.text.rstrip(" :.") + ":" if isinstance(block, Heading) else block.text
        for block in blocks_of(*elements)
        if not isinstance(block, Table)
    ]
    return " ".join(text for text in texts if not ABSTRACT_HEADING.fullmatch(text.strip(" :.")))


class _Walker:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._pending: list[str] = []

    def visit(self, element: Element) -> None:
        is_block = element.tag in BLOCKS
        if is_block:
            self.end_paragraph()
        if element.tag in HEADINGS and element.find(".//p") is None:
            if text := text_of(element):
                self.blocks.append(Heading(text))
        elif element.tag == "table" and not is_layout(element):
            self.blocks += _table(element)
        elif element.tag in ("math", "sup", "sub", "br"):
            self._pending.append(_marked(element))
        else:
            self._pending.append(element.text or "")
            for child in element:
                self.visit(child)
                self._pending.append(child.tail or "")
            if is_block:
                self.end_paragraph()

    def end_paragraph(self) -> None:
        if text := settle("".join(self._pending)):
            self.blocks.append(Paragraph(text))
        self._pending.clear()


def _rows(table: Element) -> list[Element]:
    return [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]


def is_layout(table: Element) -> bool:
    """Old pages, and equations in Word, use a table to place things."""
    rows = _rows(table)
    if table.find("caption") is not None and rows:
        return False
    if len(rows) < 2 or next(table.iter("h1", "h2", "h3"), None) is not None:
        return True
    holds_page = table.find(".//table") is not None or (len(rows) < 4 and any(len(text_of(row)) > 2000 for row in rows))
    return holds_page and table.find(".//th") is None


def _table(table: Element) -> list[Block]:
    rows = _rows(table)
    header_size = _header_size(rows)
    lines = [" | ".join(cells).strip() if any(cells) else "" for cells in _grid(rows, header_size)]
    caption = text_of(*table.findall("caption"))
    header, body = list(filter(None, lines[:header_size])), list(filter(None, lines[header_size:]))
    if not body:
        return [Paragraph(text) for text in (caption, *header) if text]
    return [Table(caption, header, body)]


def _header_size(rows: list[Element]) -> int:
    """Where no row is marked as header, or one reaches down, the header is as high as the first row's cells."""
    marked = next((place for place, row in enumerate(rows) if not _is_header(row)), 0)
    height = max((_span(cell, "rowspan") for cell in rows[0]), default=1)
    if marked and rows[marked].getparent() is not rows[0].getparent():
        return marked
    return min(max(marked, height if height <= _MAX_GUESSED_HEADER_ROWS else 1), len(rows) - 1)


def _cells(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from [child] if child.tag in ("td", "th") else _cells(child)


def _is_header(row: Element) -> bool:
    return any(parent.tag == "thead" for parent in row.iterancestors()) or all(cell.tag == "th" for cell in row)


def _span(cell: Element, name: str) -> int:
    digits = cell.get(name, "").strip()
    return max(int(digits), 1) if digits.isdecimal() and len(digits) < 6 else 1


@dataclass(slots=True)
class _Spanning:
    text: str
    last_row: int


def _grid(rows: list[Element], header_size: int) -> list[list[str]]:
    """Give each row a cell for each column. A cell that spans rows is repeated, so that each row stands alone."""
    grid = []
    above: dict[int, _Spanning] = {}
    for number, row in enumerate(rows):
        same_group = row.getparent() is rows[number - 1].getparent()
        above = {column: cell for column, cell in above.items() if same_group and cell.last_row >= number}
        line = {column: cell.text if number >= header_size else "" for column, cell in above.items()}
        column = 0
        for cell in _cells(row):
            while column in line:
                column += 1
            text = text_of(cell)
            again = text if len(text) <= _MAX_REPEATED_CHARS else ""
            for offset in range(max(min(_span(cell, "colspan"), _MAX_COLUMNS - column), 1)):
                # A heading holds for each column below it, but a value must not be counted twice.
                line[column] = text if not offset else again if number < header_size and len(row) > 1 else ""
                if (height := _span(cell, "rowspan")) > 1 and column < _MAX_COLUMNS:
                    above[column] = _Spanning(again and line[column], number + height - 1)
                column += 1
        grid.append([line.get(column, "") for column in range(max(line, default=-1) + 1)])
    return grid


def _with_captions(blocks: list[Block]) -> list[Block]:
    """Give a table that has no caption the "Table 1" paragraph beside it."""
    taken: set[int] = set()

    def free_text(place: int) -> str:
        block = blocks[place] if 0 <= place < len(blocks) and place not in taken else None
        return block.text if isinstance(block, Heading | Paragraph) else ""

    def is_caption(place: int) -> bool:
        label = TABLE_CAPTION.match(free_text(place))
        # "Table 1 shows" opens a sentence of the text.
        return label is not None and not re.match(r" [a-z]+s\b", free_text(place)[label.end() :])

    for place, table in enumerate(blocks):
        if not isinstance(table, Table) or table.caption:
            continue
        if is_caption(place - 1):
            places = [place - 1]
        elif is_caption(place - 2) and len(free_text(place - 2)) < 30 and free_text(place - 1):
            places = [place - 2, place - 1]
        else:
            places = [place + 1] if is_caption(place + 1) else []
        table.caption = " ".join(map(free_text, places))
        taken.update(places)
    return [block for place, block in enumerate(blocks) if place not in taken]

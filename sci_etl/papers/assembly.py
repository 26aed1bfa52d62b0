"""From a reader's `Document` to the lines of a `Paper`."""

import re

from .document import PAGE_BREAK, Block, Depth, Document, Heading, Paragraph, Table, UnreadableError
from .doi import find_doi
from .limits import MAX_TEXT_CHARS
from .paper import Layout, Paper
from .sentences import clean, sentences, wrapped

# No language is mostly these, but Cyrillic, Greek or Chinese in an old code page is read as such.
_ACCENTED = re.compile("[\xa1-\xff]")


def assemble(document: Document) -> Paper:
    """Return the paper, still without its id. Raises `UnreadableError` if it has no text, or too much."""
    title, abstract = clean(document.title), clean(document.abstract)
    lines = _Lines()
    for block in document.blocks:
        lines.add(block)
    read: Depth = "full_text" if lines.lines else "abstract" if abstract else "title"
    if document.record is not None or not lines.lines:
        lines = _with_front(title, abstract, " ".join(lines.lines), document.blocks)
    text = "\n".join(lines.lines)
    if not text:
        raise UnreadableError("It holds no title, abstract or text. Download or export it again.")
    if len(text) > MAX_TEXT_CHARS:
        raise UnreadableError(f"It has over {MAX_TEXT_CHARS:,} characters, the limit for one paper. Split it.")
    if not text.isascii() and 2 * len(_ACCENTED.findall(text, 0, 200)) > len(text[:200]):
        raise UnreadableError("The text is in an encoding that sci-etl does not read. Save the file as UTF-8.")
    layout = Layout(lines.pages, lines.headings, lines.tables)
    return Paper(
        "", title, abstract, text, find_doi(clean(document.doi)), document.year, read, clean(document.note), layout
    )


def _with_front(title: str, abstract: str, body: str, blocks: list[Block]) -> "_Lines":
    """Put a record's title and abstract before its text, unless the text has them already."""
    lines = _Lines()
    if title and not body.startswith(title):
        lines.lines += wrapped(title)
    if abstract and abstract not in body:
        lines.lines += sentences(abstract)
    for block in blocks:
        lines.add(block)
    return lines


class _Lines:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.pages: list[tuple[int, int]] = []
        self.headings: list[int] = []
        self.tables: list[tuple[int, int, int]] = []

    def add(self, block: Block) -> None:
        if isinstance(block, Paragraph) and block.page is not None and PAGE_BREAK in block.text:
            self._across_pages(block.text, block.page)
            return
        start = len(self.lines)
        if isinstance(block, Table):
            self._table(block)
        elif text := clean(block.text):
            if isinstance(block, Heading):
                self.headings.append(start)
                self.lines += wrapped(text)
            else:
                self.lines += sentences(text)
        if block.page is not None and len(self.lines) > start:
            self._on_page(start, block.page)

    def _table(self, table: Table) -> None:
        start = len(self.lines)
        self._rows([table.caption, *table.header])
        body = len(self.lines)
        self._rows(table.rows)
        if len(self.lines) > body:
            self.tables.append((start, body, len(self.lines)))

    def _rows(self, rows: list[str]) -> None:
        for row in map(clean, rows):
            if row.strip("| "):
                self.lines += wrapped(row)

    def _across_pages(self, text: str, first_page: int) -> None:
        """Give each sentence the page on which it starts. Spaces are not counted, since cutting drops some."""
        pieces = [clean(piece) for piece in text.split(PAGE_BREAK)]
        whole = " ".join(filter(None, pieces))
        turned, left = -1, 0
        for line in sentences(whole) if whole else ():
            while left <= 0 and turned + 1 < len(pieces):
                turned += 1
                left += len(pieces[turned]) - pieces[turned].count(" ")
            self._on_page(len(self.lines), first_page + turned)
            self.lines.append(line)
            left -= len(line) - line.count(" ")

    def _on_page(self, line: int, page: int) -> None:
        if not self.pages or self.pages[-1][1] != page:
            self.pages.append((line, page))

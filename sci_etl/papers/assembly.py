"""From a reader's `Document` to the lines of a `Paper`."""

import re
from collections.abc import Iterable

from .document import PAGE_BREAK, Block, Depth, Document, Heading, Paragraph, Table, UnreadableError
from .doi import find_doi
from .limits import MAX_TEXT_CHARS, TOO_MUCH_TEXT
from .paper import Layout, Paper
from .sentences import clean, is_clean, sentence_lines, sentences, wrapped

# No language is mostly these, but Cyrillic, Greek or Chinese in an old code page is read as such,
# or as replacement characters.
_ACCENTED = re.compile("[\xa1-\xff]")


def assemble(document: Document) -> Paper:
    """Return the paper, still without its id. Raises `UnreadableError` if it has no text, or too much."""
    title, abstract = clean(document.title), clean(document.abstract)
    lines = _Lines(document.blocks)
    read: Depth = "full_text" if lines.count else "abstract" if abstract else "title"
    if document.record is not None or not lines.count:
        lines = _Lines(document.blocks, _missing_front(title, abstract, lines.text().replace("\n", " ")))
    text = lines.text()
    if not text:
        raise UnreadableError("It holds no title, abstract or text. Download or export it again.")
    if len(text) > MAX_TEXT_CHARS:
        raise UnreadableError(TOO_MUCH_TEXT)
    if not text.isascii() and _is_in_another_encoding(text[:200]):
        raise UnreadableError("The text is in an encoding that sci-etl does not read. Save the file as UTF-8.")
    layout = Layout(lines.pages, lines.headings, lines.tables)
    return Paper(
        "", title, abstract, text, find_doi(clean(document.doi)), document.year, read, clean(document.note), layout
    )


def _is_in_another_encoding(start: str) -> bool:
    return 2 * len(_ACCENTED.findall(start)) + 3 * start.count("\ufffd") > len(start)


def _missing_front(title: str, abstract: str, body: str) -> list[str]:
    """Return a record's title and abstract as lines, unless its text has them already."""
    front = wrapped(title) if title and not body.startswith(title) else []
    return [*front, sentence_lines([abstract])] if abstract and abstract not in body else front


class _Lines:
    def __init__(self, blocks: list[Block], front: Iterable[str] = ()) -> None:
        self._pieces: list[str] = []
        self.count = 0
        self.pages: list[tuple[int, int]] = []
        self.headings: list[int] = []
        self.tables: list[tuple[int, int, int]] = []
        self._add(front, None)
        run: list[str] = []
        page = None
        for block in blocks:
            is_plain = isinstance(block, Paragraph) and (block.page is None or PAGE_BREAK not in block.text)
            if run and not (is_plain and block.page == page):
                self._paragraphs(run, page)
                run = []
            page = block.page
            if isinstance(block, Table):
                self._table(block)
            elif is_plain:
                run.append(block.text)
            elif isinstance(block, Heading):
                self._heading(block)
            else:
                self._across_pages(block.text, page or 0)
        self._paragraphs(run, page)

    def text(self) -> str:
        return "\n".join(self._pieces)

    def _add(self, pieces: Iterable[str], page: int | None) -> None:
        """Each piece is one or more lines."""
        for piece in pieces:
            if page is not None and (not self.pages or self.pages[-1][1] != page):
                self.pages.append((self.count, page))
            self._pieces.append(piece)
            self.count += piece.count("\n") + 1

    def _paragraphs(self, texts: list[str], page: int | None) -> None:
        if not is_clean(" ".join(texts)):
            texts = list(filter(None, map(clean, texts)))
        if any(texts):
            self._add([sentence_lines(texts)], page)

    def _heading(self, heading: Heading) -> None:
        if text := clean(heading.text):
            self.headings.append(self.count)
            self._add(wrapped(text), heading.page)

    def _table(self, table: Table) -> None:
        start = self.count
        self._rows([table.caption, *table.header], table.page)
        body = self.count
        self._rows(table.rows, table.page)
        if self.count > body:
            self.tables.append((start, body, self.count))

    def _rows(self, rows: list[str], page: int | None) -> None:
        for row in map(clean, rows):
            if row.strip("| "):
                self._add(wrapped(row), page)

    def _across_pages(self, text: str, first_page: int) -> None:
        """Give each sentence the page on which it starts. Spaces are not counted, since cutting drops some."""
        pieces = [clean(piece) for piece in text.split(PAGE_BREAK)]
        whole = " ".join(filter(None, pieces))
        turned, left = -1, 0
        for line in sentences(whole) if whole else ():
            while left <= 0 and turned + 1 < len(pieces):
                turned += 1
                left += len(pieces[turned]) - pieces[turned].count(" ")
            self._add([line], first_page + turned)
            left -= len(line) - line.count(" ")

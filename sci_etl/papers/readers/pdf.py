"""PDF files. The steps of the repair are in `sci_etl.papers.pdf`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ..document import PAGE_BREAK, Block, Document, Heading, Paragraph, Table
from ..pdf.front_matter import FRONT_PAGES, find_abstract, find_title
from ..pdf.furniture import take_furniture
from ..pdf.grid import written
from ..pdf.hyphens import Joiner
from ..pdf.imprint import find_own_doi, find_year
from ..pdf.lines import body_style
from ..pdf.pages import read_pages
from ..pdf.paragraphs import Passage, is_row, passages, rejoined
from ..pdf.references import without_reference_list
from ..pdf.tables import with_tables


def read(path: Path) -> Iterator[Document]:
    pages = read_pages(path)
    body = body_style(chain.from_iterable(pages.lines))
    furniture = [line.text for line in take_furniture(pages.lines, body)]
    joiner = Joiner(chain.from_iterable(pages.lines))
    parts = rejoined(without_reference_list(passages(with_tables(pages.lines, body, joiner), body)), body)

    front = [part for part in parts if isinstance(part, Passage) and part.lines[0].page <= FRONT_PAGES]
    if 1 in pages.garbled:  # What stands first on a later page is neither title nor abstract.
        front = []
    first_page = [joiner.lines(part.lines).partition(PAGE_BREAK)[0] for part in front if part.lines[0].page == 1]
    last_page = [line.text for line in pages.lines[-1]]
    yield Document(
        title=find_title(front, pages.properties.get("Title", ""), body, joiner),
        abstract=find_abstract(front, body, joiner),
        doi=find_own_doi(pages.properties, furniture, first_page, last_page),
        year=find_year(furniture, first_page),
        blocks=[_block(part, joiner) for part in parts],
        note=pages.note(),
    )


def _block(part: Passage | Table, joiner: Joiner) -> Block:
    if isinstance(part, Table):
        return part
    first = part.lines[0]
    if part.is_scattered:
        return Paragraph(written([line.text for line in part.lines]), first.page)
    if is_row(first) and len(part.lines) == 1:  # Of a table that was not recognised
        return Paragraph(written([cell.text for cell in first.cells]), first.page)
    return (Heading if part.is_heading else Paragraph)(joiner.lines(part.lines), first.page)

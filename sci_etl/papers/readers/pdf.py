"""PDF files. The steps of the repair are in `sci_etl.papers.pdf`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ..document import Block, Document, Heading, Paragraph, Table
from ..pdf.front_matter import FRONT_PAGES, find_abstract, find_title
from ..pdf.furniture import take_furniture
from ..pdf.hyphens import Joiner
from ..pdf.imprint import find_own_doi, find_year
from ..pdf.lines import body_style
from ..pdf.pages import read_pages
from ..pdf.paragraphs import Passage, passages, rejoined
from ..pdf.references import without_reference_list
from ..pdf.tables import with_tables


def read(path: Path) -> Iterator[Document]:
    pages = read_pages(path)
    furniture = [line.text for line in take_furniture(pages.lines)]
    body = body_style(chain.from_iterable(pages.lines))
    joiner = Joiner(chain.from_iterable(pages.lines))
    parts = rejoined(without_reference_list(passages(with_tables(pages.lines, body, joiner), body)), body)

    front = [part for part in parts if isinstance(part, Passage) and part.lines[0].page <= FRONT_PAGES]
    first_page = [joiner.lines(passage.lines) for passage in front if passage.lines[0].page == 1]
    yield Document(
        title=find_title(front, pages.properties.get("Title", ""), body, joiner),
        abstract=find_abstract(front, joiner),
        doi=find_own_doi(" ".join(pages.properties.values()), furniture, first_page),
        year=find_year(furniture, first_page),
        blocks=[_block(part, joiner) for part in parts],
        note=pages.note(),
    )


def _block(part: Passage | Table, joiner: Joiner) -> Block:
    if isinstance(part, Table):
        return part
    return (Heading if part.is_heading else Paragraph)(joiner.lines(part.lines), part.lines[0].page)

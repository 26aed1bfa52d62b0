"""EndNote's XML, which Zotero and Mendeley write too."""

from collections.abc import Iterator
from pathlib import Path

from lxml.etree import _Element as Element

from ..document import DamagedRecord, Document
from .markup import text_of
from .records import to_document
from .xmlfile import read_elements, select

_PATHS = {
    "title": "titles/title",
    "abstract": "abstract",
    "doi": "electronic-resource-num",
    "url": "urls/*/url",
    "year": "dates/year",
    "date": "dates/pub-dates/date",
    "id": "rec-number",
    "accession_number": "accession-num",
    "authors": "contributors/authors/author",
    "journal": "periodical/full-title",
    "secondary_title": "titles/secondary-title",
}


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    for item in read_elements(path, "record"):
        yield item if isinstance(item, DamagedRecord) else to_document(_fields(item[1]), f"line {item[0]}")


def _fields(record: Element) -> dict[str, list[str]]:
    for style in select(record, "*//style[contains(@face, 'script')]"):
        style.tag = "sup" if "superscript" in style.get("face", "") else "sub"
    return {name: [text_of(found) for found in select(record, path)] for name, path in _PATHS.items()}

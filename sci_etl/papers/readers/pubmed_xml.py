"""PubMed's XML, of articles and of book chapters."""

from collections.abc import Iterator
from pathlib import Path

from lxml.etree import _Element as Element

from ..document import DamagedRecord, Document
from .markup import text_of
from .records import to_document
from .xmlfile import read_elements, select

# Each path starts at the record, because the works that it cites have ids and DOIs too.
_PATHS = {
    "title": ("*/Article/ArticleTitle", "*/ArticleTitle", "*/Article/VernacularTitle", "*/Book/BookTitle"),
    "doi": ("*/ArticleIdList/ArticleId[@IdType='doi']", "*/Article/ELocationID[@EIdType='doi']"),
    "year": ("*/Article/Journal/JournalIssue/PubDate/*", "*/Book/PubDate/Year", "*/Article/ArticleDate/Year"),
    "id": ("*/PMID",),
    "journal": ("*/Article/Journal/Title", "*/Book/BookTitle"),
}


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    for item in read_elements(path, "PubmedArticle", "PubmedBookArticle"):
        yield item if isinstance(item, DamagedRecord) else to_document(_fields(item[1]), f"line {item[0]}")


def _fields(record: Element) -> dict[str, list[str]]:
    fields = {
        name: [text_of(found) for path in paths for found in select(record, path)] for name, paths in _PATHS.items()
    }
    fields["abstract"] = [
        _section(part) for part in select(record, "*/Article/Abstract/AbstractText | */Abstract/AbstractText")
    ]
    fields["oab"] = [_section(part) for part in select(record, "*/OtherAbstract/AbstractText")]
    authors = select(record, "*/Article/AuthorList/Author") or select(record, "*/AuthorList/Author")
    fields["authors"] = [
        ", ".join(text_of(part) for part in author.iterchildren("LastName", "ForeName", "CollectiveName"))
        for author in authors
    ]
    return fields


def _section(part: Element) -> str:
    label = part.get("Label", "UNLABELLED")
    return text_of(part) if label == "UNLABELLED" else f"{label}: {text_of(part)}"

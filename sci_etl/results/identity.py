"""Whether a line that a person typed, or a line of older results, is about this paper."""

import unicodedata
from typing import NamedTuple, Self

from sci_etl.papers.doi import find_doi
from sci_etl.papers.duplicates import telling_key, title_key


class Identity(NamedTuple):
    """An id, a DOI and a title, each in one spelling, or empty."""

    paper: str
    doi: str
    title: str
    distinct_title: str
    """The title again, unless many papers have it, as with "Editorial"."""

    @classmethod
    def of(cls, paper: str, doi: str, title: str) -> Self:
        distinct = title and telling_key(title)
        return cls(id_key(paper), doi and find_doi(doi), distinct or title_key(title), distinct)

    def has_other_doi(self, other: Self) -> bool:
        return bool(self.doi and other.doi and self.doi != other.doi)

    def is_other_paper(self, other: Self) -> bool:
        return self.has_other_doi(other) or bool(self.title and other.title and self.title != other.title)


def id_key(paper: str) -> str:
    """Return a paper's id without what differs between systems: separators, letter case, composed accents."""
    return unicodedata.normalize("NFC", paper).replace("\\", "/").removeprefix("./").casefold()

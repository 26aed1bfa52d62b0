"""Finding the title, abstract, DOI and year in text that does not mark them."""

import re

from ..document import Block, Document, Heading, Paragraph, Table
from ..doi import find_doi
from ..sections import ABSTRACT_HEADING, ABSTRACT_LABEL, REFERENCES_HEADING, find_abstract, without_references

KNOWN_HEADING = re.compile(
    rf"(?:(?:\d\d?|[IVX]+)[.)]? *)?(?:{ABSTRACT_HEADING.pattern}|{REFERENCES_HEADING.pattern}|{ABSTRACT_LABEL.pattern}"
    r"|experimental(?: section)?|related work|acknowledge?ments?|key ?words|appendi(?:x|ces)(?: \w{1,3}\b.{0,70})?"
    r"|(?:online|supplementa\w+|supporting) (?:methods|materials?|information|data))(?: ?[:：])?",
    re.I,
)
RUN_IN = re.compile(
    rf"(?i:((?!\d){ABSTRACT_HEADING.pattern}|key ?words|index terms|关键词))(?: ?[:：—–]| -|\.(?= ))\s*(?=\S)"
    r"|(ABSTRACT) +(?=[A-Z][a-z])"
)
"""A heading on the same line as its text."""

_TITLE_CHARS = 300
_FRONT_BLOCKS = 15
_TITLE_LABEL = re.compile(r"title ?: *", re.I)
_DOI_LINE = re.compile(r"(?:doi\b[: ]*)?(?:https?://)?(?:(?:dx\.|www\.)?doi\.org/)?10\.\d{4,9}/\S+", re.I)
_YEAR_LINE = re.compile(
    r"(?:year|date|published(?: online| on| in)?|publication (?:year|date)|©|copyright)[ :©].{0,22}?\b((?:19|20)\d\d)\b"
    r"|\(?((?:19|20)\d\d)\)?$",
    re.I,
)
_BODY_HEADING = re.compile(rf"[\d. ]*(?:introduction|background|methods?|results)|{REFERENCES_HEADING.pattern}", re.I)


def describe(document: Document) -> Document:
    """Drop the reference list, and fill in what `document` lacks from the top of its text."""
    blocks = document.blocks
    blocks[:_FRONT_BLOCKS] = [part for block in blocks[:_FRONT_BLOCKS] for part in _with_own_heading(block)]
    front = _front_lines(blocks)
    document.blocks = without_references(blocks)
    document.title = document.title or _title(front)
    document.abstract = document.abstract or find_abstract(document.blocks)
    for line in front:
        # Only on a line of its own: a DOI within a sentence is one that the paper cites.
        if not document.doi and _DOI_LINE.fullmatch(line):
            document.doi = find_doi(line)
        if not document.year and (year := _YEAR_LINE.match(line)):
            document.year = int(year[1] or year[2])
    return document


def _with_own_heading(block: Block) -> list[Block]:
    if isinstance(block, Paragraph) and (label := RUN_IN.match(block.text)):
        return [Heading(label[1] or label[2], block.page), Paragraph(block.text[label.end() :], block.page)]
    return [block]


def _front_lines(blocks: list[Block]) -> list[str]:
    lines: list[str] = []
    for block in blocks[:_FRONT_BLOCKS]:
        if isinstance(block, Table) or (isinstance(block, Heading) and _BODY_HEADING.fullmatch(block.text)):
            break
        lines += block.text.split("\n")
    return lines


def _title(front: list[str]) -> str:
    for line in front:
        if label := _TITLE_LABEL.match(line):
            return line[label.end() :]
    first = next((line for line in front if not _DOI_LINE.fullmatch(line) and not _YEAR_LINE.match(line)), "")
    return "" if len(first) > _TITLE_CHARS or KNOWN_HEADING.fullmatch(first) else first

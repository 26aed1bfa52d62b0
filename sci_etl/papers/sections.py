"""The parts of a paper that are known by their headings."""

import re

from .document import Block, Heading, Paragraph, Table

_NUMBER = r"(?:(?:\d+|[IVX]+)[.)]?\s*)?"
ABSTRACT_HEADING = re.compile(
    rf"{_NUMBER}(?:a ?b ?s ?t ?r ?a ?c ?t|summary|résumé|resumen|resumo|zusammenfassung)", re.I
)
REFERENCES_HEADING = re.compile(
    rf"{_NUMBER}(?:references?(?: and notes| cited| list)?|notes and references|bibliograph(?:y|ie)|literature(?: cited)?"
    r"|works cited|r[eé]f[eé]rences|refer[eê]ncias|literatur(?:verzeichnis)?)",
    re.I,
)


def without_references(blocks: list[Block]) -> list[Block]:
    """Drop the paragraphs under a reference-list heading, and keep the tables and sections that follow."""
    kept: list[Block] = []
    in_references = False
    for block in blocks:
        if isinstance(block, Heading):
            in_references = bool(REFERENCES_HEADING.fullmatch(block.text.strip(" :.")))
        if not in_references or isinstance(block, Table):
            kept.append(block)
    return kept


def find_abstract(blocks: list[Block]) -> str:
    """Return the paragraphs under the first abstract heading, or "" if there is none."""
    paragraphs: list[str] = []
    found = False
    for block in blocks:
        if isinstance(block, Heading):
            if paragraphs:
                break
            found = found or bool(ABSTRACT_HEADING.fullmatch(block.text.strip(" :.")))
        elif found and isinstance(block, Paragraph):
            paragraphs.append(block.text)
    return " ".join(paragraphs)

"""Drops the reference list. An entry goes only if it looks like one, so whatever follows the list stays."""

import re

from ..document import Table
from ..sections import REFERENCES_HEADING
from .lines import is_caption, same_size
from .paragraphs import Passage

_YEAR = re.compile(r"(?:19|20|18)\d\d(?!\d)")
_CITATION = re.compile(
    r"[A-Z]\.(?:[,;:]| ?-?[A-Z]\.| \(| &| and )|[a-z],? [A-Z]{1,3}[,.:;] |\d\)?[:;,] ?[A-Za-z]?\d+ ?[-–]+ ?[A-Za-z]?\d"
    r"|(?i:doi|https?:|arxiv|pmid|pubmed|crossref|google scholar|full text)"
    r"|\bpp?\. ?\d|\b(?:Press|Journal|Proceedings|Proc\.|In:|[Vv]ol\.|pages \d|eds?\.|J\.)"
    r"|\d{4}[a-z]?\)?[.;] "
)
_PROSE_WORD = re.compile(r" (?:was|were|we|We|is|are|has|have|had|been|be|that|this|This|these|which|our|not) ")
_BACK_MATTER = re.compile(
    r"acknowledg|funding|author(?:s’|s')? contrib|competing int|conflicts? of int|(?:data|code) availab|availability of"
    r"|supplementa|supporting inf|appendix|note added|ethic(?:s|al) (?:app|state)|this (?:work|study|research) |we ",
    re.I,
)
_NUMBERED = re.compile(r"\[?(\d{1,3})[\].]? ?[^\W\d]")
_LEAST_ENTRIES = 5
"""What it takes to know a list that has no heading."""


def without_reference_list(found: list[Passage | Table]) -> list[Passage | Table]:
    dropped: set[int] = set()
    index = 0
    while index < len(found):
        item = found[index]
        if isinstance(item, Passage) and _is_list_heading(item) and (entries := _entries(found, index + 1)):
            dropped.update([index, *entries])
            index = entries[-1]
        elif _starts_numbered_list(found, index) and (entries := _entries(found, index)):
            dropped.update(entries)
            index = entries[-1]
        index += 1
    return [item for index, item in enumerate(found) if index not in dropped]


def _is_list_heading(passage: Passage) -> bool:
    text = passage.lines[0].text.replace("|", "").strip(" :.■")
    is_named = any(map(REFERENCES_HEADING.fullmatch, (text, text.replace(" ", ""))))
    return passage.is_heading and (is_named or text.lower().startswith("references and "))


def _starts_numbered_list(found: list[Passage | Table], start: int) -> bool:
    first = found[start]
    if not isinstance(first, Passage) or not first.lines[0].text.startswith(("1", "[1]")):
        return False
    expected = 1
    for item in found[start : start + 3 * _LEAST_ENTRIES]:
        number = _NUMBERED.match(item.lines[0].text) if isinstance(item, Passage) else None
        if isinstance(item, Passage) and number and int(number[1]) == expected:
            text = _text(item)
            if not (_CITATION.search(text[:60]) and _is_entry(text)):
                return False
            expected += 1
        elif expected == 1:
            return False
    return expected > _LEAST_ENTRIES


def _entries(found: list[Passage | Table], start: int) -> list[int]:
    """The places of the entries from `start` on, which figures, tables and notes in other type may interrupt."""
    entries: list[int] = []
    unsure: list[int] = []
    size = 0.0
    strangers = 0
    for index in range(start, len(found)):
        item = found[index]
        if isinstance(item, Table) or is_caption(item.lines[0].text):
            unsure = []
            continue
        text, first = _text(item), item.lines[0]
        fits = not size or same_size(size, first.size)
        if fits and _is_entry(text) and (not strangers or _is_whole_entry(text)):
            entries += [*unsure, index]
            size, unsure, strangers = first.size, [], 0
        elif fits and size and not strangers and not item.is_heading and len(unsure) < 4 and _is_scrap(text):
            unsure.append(index)  # Part of an entry, if another entry follows.
        elif fits or item.is_heading or len(text) > 200:
            unsure, strangers = [], strangers + 1
            if strangers > (12 if entries else 3):
                break
    return entries


def _text(passage: Passage) -> str:
    return " ".join([line.text for line in passage.lines])


def _is_entry(text: str) -> bool:
    if _BACK_MATTER.match(text):
        return False
    signs, prose = len(_CITATION.findall(text)), len(_PROSE_WORD.findall(text))
    if _YEAR.search(text) and signs:
        signs += 1
    return signs > max(prose, len(text) / 160)


def _is_whole_entry(text: str) -> bool:
    """After other text, it takes authors at the start and a year to resume the list."""
    has_signs = bool(_YEAR.search(text) and _CITATION.search(text[:45])) and len(_CITATION.findall(text)) > 1
    return has_signs and len(_PROSE_WORD.findall(text)) < 2


def _is_scrap(text: str) -> bool:
    return len(text) < 300 and len(_PROSE_WORD.findall(text)) < 2 and not _BACK_MATTER.match(text)

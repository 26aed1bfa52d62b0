"""The title and the abstract."""

import re

from ..sections import ABSTRACT_HEADING
from .hyphens import Joiner
from .lines import Body, Line, ends_sentence, is_caption, same_size
from .paragraphs import Passage, is_known_heading

FRONT_PAGES = 3
"""A cover or two may come before the paper."""

_NOT_A_TITLE = re.compile(
    r"(?:(?:original|research|review|regular|short|brief|case|open|full|scientific|nature|article|articles|paper|access"
    r"|reports?|communications?|letters?|length|accepted|author|manuscript|in|press)\W*)+$"
    r"|(?:the )?(?:\w+ ){0,2}journal of\b|arxiv:|https?:|www\.",
    re.I,
)
_RUN_IN = re.compile(
    r"(?:A ?(?i:b ?s ?t ?r ?a ?c ?t)|S(?i:ummary)|R(?i:ésumé|esumen|esumo))\s*(?:[:.—–|-]+\s*|\s(?=[A-Z]))"
)
_PART = re.compile(
    r"(?:background|context|introduction|importance|objectives?|aims?|purpose|rationale|design|settings?|participants"
    r"|patients|subjects|interventions?|materials?|methods?|methodology|main|measure|outcomes?|results?|findings"
    r"|principal|discussion|conclusions?|interpretation|significance|limitations|implications|trial reg|study|data s)",
    re.I,
)
_AFTER_ABSTRACT = re.compile(
    r"(?:key ?-?words?|index terms|descriptors|mots[- ]cl|pala[bv]ras|pacs|jel |ccs concepts|©|copyright|citation:"
    r"|abbreviations|author summary|doi:|received:? \d)",
    re.I,
)
_BOILERPLATE = re.compile(
    r"creative ?commons|licen[sc]e|all rights reserved|copyright|©|open.access|correspond\w+ (?:to|author)|@\w+\."
    r"|funders?\b|competing interests|to cite|multi-disciplinary open|terms (?:and|&) conditions",
    re.I,
)
_AFFILIATION = re.compile(r"Universi|Department|Institut|Hospital|Faculty|School of|Laborator")
_MARKS = re.compile(r"(?:\^[\d,]+|[*∗†‡])+$")
_LONGEST_ABSTRACT = 5000


def find_title(front: list[Passage], stated: str, body: Body, joiner: Joiner) -> str:
    """The title that the file's properties state, if it is printed too; else the text in the largest type."""
    candidates = [
        (text, passage.lines[0])
        for passage in front
        if len(passage.lines) <= 7 and not is_known_heading(text := joiner.lines(passage.lines))
        if 8 <= len(text) <= 400 and not _NOT_A_TITLE.match(text) and not is_caption(text)
    ]
    wanted = _letters(stated)
    printed = _letters("".join(text for text, line in candidates if line.size > 0.95 * body.size))
    if len(stated.split()) >= 4 and wanted in printed and not _NOT_A_TITLE.match(stated):
        whole = (text for text, line in candidates if _letters(text).startswith(wanted) and line.size >= body.size)
        return _MARKS.sub("", next(whole, stated)).strip()

    def prominence(candidate: tuple[str, Line]) -> float:
        text, line = candidate
        # A journal's name is large but short, and a title on a later page must be clearly larger.
        is_short = len(text.split()) < 4 and text.isascii()
        return line.size * (0.5 if is_short else 1) * 0.8 ** (line.page - 1) * (0.3 if line.turn else 1)

    return _MARKS.sub("", max(candidates, key=prominence)[0]).strip() if candidates else ""


def find_abstract(front: list[Passage], joiner: Joiner) -> str:
    """The text under an abstract's label; else the first long paragraph ahead of the first section."""
    texts = [joiner.lines(passage.lines) for passage in front]
    for index, text in enumerate(texts):
        if ABSTRACT_HEADING.fullmatch(text.strip(" :.")):
            abstract = _gather(front[index + 1 :], texts[index + 1 :])
        elif label := _RUN_IN.match(text):
            abstract = _gather(front[index:], [text[label.end() :], *texts[index + 1 :]])
        else:
            continue
        if len(abstract) > 80:
            return abstract
    return _unlabelled(front, texts)


def _unlabelled(front: list[Passage], texts: list[str]) -> str:
    section_page = None
    for index, (passage, text) in enumerate(zip(front, texts, strict=True)):
        if passage.lines[0].page > (section_page or 2):
            break
        if passage.is_heading and is_known_heading(text):
            section_page = passage.lines[0].page
        opens_parts = _PART.match(text) and not passage.is_heading and _is_prose(text) and ":" in text[:25]
        if section_page is None and (opens_parts or (len(text) > 300 and _is_prose(text) and _is_own_text(text))):
            return _gather(front[index:], texts[index:], is_labelled=False)
    return ""


def _gather(passages: list[Passage], texts: list[str], is_labelled: bool = True) -> str:
    """Take paragraphs, and the headings of a structured abstract, for as long as the type stays the same."""
    parts: list[str] = []
    last: Line | None = None
    is_structured = False
    for passage, text in zip(passages, texts, strict=True):
        first = passage.lines[0]
        is_part = bool(_PART.match(text))
        if last is None and not is_part and not (len(text) > 60 and _is_prose(text)):
            continue
        if passage.is_heading:
            is_repeated = any(part.lower().startswith(text[:6].lower()) for part in parts)
            opens_body = bool(parts) and text.lower().startswith(("introduction", "background", "main text"))
            if not is_part or is_repeated or opens_body or (parts and not is_structured):
                break
        elif last and (_AFTER_ABSTRACT.match(text) or not (is_labelled or is_part)):
            break
        elif last and not (same_size(last.size, first.size) and _is_own_text(text)):
            if is_structured and not parts[-1].lower().startswith(("conclusion", "interpretation")):
                continue  # A footnote or a sidebar, where the abstract runs on to the next page
            break
        elif last and not is_part and ends_sentence(last.text) and not _is_next(first, last, is_structured):
            break
        else:
            last = passage.lines[-1]
        is_structured = is_structured or is_part
        parts.append(text)
        if sum(map(len, parts)) > _LONGEST_ABSTRACT:
            break
    return " ".join(" ".join(parts).split()) if last else ""


def _is_next(line: Line, last: Line, is_structured: bool) -> bool:
    gap = (line.baseline - last.baseline) / line.size
    return line.font == last.font and (is_structured or (line.page == last.page and 0 < gap < 3.2))


def _is_prose(text: str) -> bool:
    words = text.split()
    return sum(not word[0].isupper() and not word[0].isdigit() for word in words) > 0.55 * len(words)


def _is_own_text(text: str) -> bool:
    return not (_BOILERPLATE.search(text[:250]) or len(_AFFILIATION.findall(text)) > 2 or is_caption(text))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))

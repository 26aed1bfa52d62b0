"""The title and the abstract."""

import re
from itertools import pairwise

from ..sections import ABSTRACT_HEADING
from .hyphens import Joiner
from .lines import Body, Line, ends_sentence, is_caption, is_right_below, same_size
from .paragraphs import Passage, is_known_heading

FRONT_PAGES = 3
"""A cover or two may come before the paper."""

_NOT_A_TITLE = re.compile(
    r"(?:(?:original|research|review|regular|short|brief|case|open|full|scientific|nature|article|articles|paper|access"
    r"|reports?|communications?|letters?|length|accepted|author|manuscript|in|press)\W*)+$"
    r"|(?:the )?(?:\w+ ){0,2}journal of\b|arxiv:|https?:|www\.|all rights res|reprinted from|©|vol(?:\.|ume) ?\d",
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
_FIRST_SECTION = re.compile(r"^(?:1|I)\b|^(?:introduction|main text|results|(?:materials and )?methods)$", re.I)
_OPENS_BODY = re.compile(r"^(?:1|I)\b|^(?:introduction|background|main text)", re.I)
_PART_LABEL = re.compile(r"[\w /,&]{3,40}[:.—]|\w+\s+[A-Z]")
_LAST_PART = re.compile(r"\b(?:Conclusions?|Interpretation|Significance|Discussion|CONCLUSIONS?)\b")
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
_FOOTNOTE = re.compile(r"\d+\) |[*∗†‡^]")
_MARKS = re.compile(r"(?:\^[\d,]+|[*∗†‡])+$")
_LONGEST = 5000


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

    if not candidates:
        return ""
    text, line = max(candidates, key=prominence)
    is_plain_text = line.size < 1.1 * body.size and line.font == body.font and ends_sentence(text.rstrip("?"))
    return "" if is_plain_text else _MARKS.sub("", text).strip()


def find_abstract(front: list[Passage], body: Body, joiner: Joiner) -> str:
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
    return _unlabelled(front, texts, body)


def _unlabelled(front: list[Passage], texts: list[str], body: Body) -> str:
    for index, (passage, text) in enumerate(zip(front, texts, strict=True)):
        first = passage.lines[0]
        if first.page > 2 or (passage.is_heading and _FIRST_SECTION.search(text)):
            break
        opens_parts = _PART.match(text) and not passage.is_heading and ":" in text[:25]
        is_long = len(text) > 300 and first.size > 0.8 * body.size and _is_own_text(text)
        if (opens_parts or is_long) and _is_prose(text):
            return _gather(front[index:], texts[index:], is_labelled=False)
    return ""


def _gather(passages: list[Passage], texts: list[str], is_labelled: bool = True) -> str:
    """Take the first paragraph of prose, and what belongs with it."""
    starts = (
        index for index, text in enumerate(texts[:12]) if _PART.match(text) or (len(text) > 60 and _is_prose(text))
    )
    if (start := next(starts, None)) is None:
        return ""
    label = _PART.match(texts[start])
    is_structured = label and (passages[start].is_heading or _PART_LABEL.match(texts[start]))
    if is_structured:
        parts = _parts(passages[start:], texts[start:])
    else:
        parts = _paragraphs(passages[start:], texts[start:]) if is_labelled else [texts[start]]
    return " ".join(" ".join(parts).split())


def _paragraphs(passages: list[Passage], texts: list[str]) -> list[str]:
    """The paragraphs that follow one another closely, in the same type."""
    parts = [texts[0]]
    for (before, passage), text in zip(pairwise(passages), texts[1:], strict=True):
        last, first = before.lines[-1], passage.lines[0]
        is_near = is_right_below(first, last, 3.2) or not ends_sentence(last.text)
        if passage.is_heading or not (is_near and _reads_on(last, first, text)) or sum(map(len, parts)) > _LONGEST:
            break
        parts.append(text)
    return parts


def _parts(passages: list[Passage], texts: list[str]) -> list[str]:
    """The parts of a structured abstract, which a sidebar or the foot of the page may interrupt."""
    parts = [texts[0]]
    taken = passages[0]
    is_interrupted = False
    for passage, text in zip(passages[1:], texts[1:], strict=True):
        first, last = passage.lines[0], taken.lines[-1]
        is_repeated = any(part.lower().startswith(text[:7].lower()) for part in parts)
        if (passage.is_heading and (is_repeated or _OPENS_BODY.search(text))) or sum(map(len, parts)) > _LONGEST:
            break
        if passage.is_heading:
            belongs = bool(_PART.match(text) or text.endswith(":")) and not _AFTER_ABSTRACT.match(text)
        elif taken.is_heading:
            belongs = True
        else:
            is_next = not is_interrupted and (is_right_below(first, last, 3.2) or not ends_sentence(last.text))
            belongs = _reads_on(last, first, text) and (is_next or bool(_PART.match(text)))
        if belongs:
            parts.append(text)
            taken = passage
        elif any(map(_LAST_PART.search, parts)):
            break
        is_interrupted = not belongs
    return parts


def _reads_on(last: Line, first: Line, text: str) -> bool:
    return same_size(last.size, first.size) and _is_own_text(text) and not _AFTER_ABSTRACT.match(text)


def _is_prose(text: str) -> bool:
    words = text.split()
    is_mostly_lower = sum(not word[0].isupper() and not word[0].isdigit() for word in words) > 0.55 * len(words)
    return is_mostly_lower and not text.startswith("(") and not _FOOTNOTE.match(text)


def _is_own_text(text: str) -> bool:
    return not (_BOILERPLATE.search(text[:250]) or len(_AFFILIATION.findall(text)) > 2 or is_caption(text))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))

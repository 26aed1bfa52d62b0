"""Groups lines into headings and paragraphs, and rejoins a paragraph that a column, page or figure divides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from ..document import Table
from ..sections import ABSTRACT_HEADING, REFERENCES_HEADING
from .lines import LINE_END_HYPHEN, Body, Line, ends_sentence, is_caption, is_right_below, same_size

_SECTION_NUMBER = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]+\.|[A-H](?:\.\d+)*\.?)[\s|]+(?=[^\W\d_])")
_KNOWN_HEADING = re.compile(
    r"(?:introduction|background|(?:materials? and |online )?methods?|results?(?: and discussion)?|discussion"
    r"|conclusions?|acknowledge?ments?|funding|appendi(?:x|ces)(?: \w{1,3})?|key ?words|figure legends|tables"
    r"|(?:supplementary|supporting) (?:materials?|information|methods)|author contributions)",
    re.I,
)
_LIST_ITEM = re.compile(r"\[\d{1,3}\] |\d{1,3}\.? ?[A-Z]")
_BOLD = re.compile(rb"bold|black|heavy|demi|medi|bx\d|[-.]s?b(?:d|i)?(?:$|\+)", re.I)
_ABBREVIATIONS = (" al.", "e.g.", "i.e.", " vs.", " etc.", " ca.", " sp.", " spp.")
_MOST_INTERRUPTIONS = 60


@dataclass(slots=True)
class Passage:
    """The lines of a heading or a paragraph."""

    lines: list[Line]
    is_heading: bool = False
    is_scattered: bool = False
    """Labels, as in a figure, that make no sentence."""


def passages(items: list[Line | Table], body: Body) -> list[Passage | Table]:
    pitch = _usual_pitch([item for item in items if isinstance(item, Line) and item.size == body.size])
    found: list[Passage | Table] = []
    for item in items:
        last = found[-1] if found else None
        if isinstance(item, Table):
            found.append(item)
        elif isinstance(last, Passage) and _goes_on(last.lines, item, body, pitch):
            last.lines.append(item)
        else:
            found.append(Passage([item]))
    for passage, after in pairwise([*found, None]):
        if isinstance(passage, Passage):
            passage.is_heading = _is_heading(passage.lines, after, body)
    return found


def rejoined(found: list[Passage | Table], body: Body) -> list[Passage | Table]:
    """Move the rest of a divided paragraph up to its start, ahead of what came between."""
    kept: list[Passage | Table] = []
    for passage in _with_labels_gathered(found):
        if isinstance(passage, Passage) and (start := _start_of(passage, kept, body)):
            start.lines += passage.lines
        else:
            kept.append(passage)
    return kept


def is_known_heading(text: str) -> bool:
    if len(text) > 45:
        return False
    number = _SECTION_NUMBER.match(text) if not text.startswith("A B") else None
    name = text[number.end() if number else 0 :].strip(" :.■")
    patterns = (_KNOWN_HEADING, REFERENCES_HEADING, ABSTRACT_HEADING)
    return name[:1].isupper() and any(p.fullmatch(name) or p.fullmatch(name.replace(" ", "")) for p in patterns)


def _usual_pitch(lines: list[Line]) -> float:
    pitches = sorted((line.baseline - above.baseline) / line.size for above, line in pairwise(lines))
    pitches = [pitch for pitch in pitches if 0.8 < pitch < 3.2]
    return pitches[len(pitches) // 2] if pitches else 1.2


def _goes_on(lines: list[Line], line: Line, body: Body, pitch: float) -> bool:
    """Whether `line` is the next line of the same heading or paragraph."""
    above, text = lines[-1], line.text
    if len(above.text) == 1 and above.size > 1.7 * line.size and above.text.isupper() and len(lines) == 1:
        return True
    if not same_size(above.size, line.size) or not is_right_below(line, above, max(pitch * 1.25, 1.6)):
        return text[0].islower() and same_size(above.size, line.size) and is_right_below(line, above, 2.6)
    if above.text[-1] == LINE_END_HYPHEN:
        return True
    if len(lines) == 1 and is_known_heading(above.text):
        return False
    if is_row(line) or is_row(above) or text[0] in "•▪■●":
        return False
    if text[0].islower():
        return True
    is_finished = ends_sentence(above.text)
    right = max(line.right, lines[0].right, lines[-2].right if len(lines) > 1 else 0)
    next_word = (text.find(" ") if " " in text else len(text)) * 0.55 * line.size
    had_room = right - above.right > next_word + 1.5 * line.size
    may_end = is_finished or had_room
    if may_end and (is_known_heading(text) or is_caption(text) or _LIST_ITEM.match(text)):
        return False
    changes_font = above.font != line.font and above.one_font and line.one_font
    if changes_font and (may_end or (len(lines) <= 2 and _BOLD.search(above.font))):
        return False
    if is_finished:
        return not had_room and line.left - above.left < 0.6 * line.size
    is_display = line.font != body.font or line.size > 1.1 * body.size
    is_centred = is_display and abs(above.left + above.right - line.left - line.right) < line.size
    return not had_room or is_centred or above.right - above.left > 0.7 * (right - above.left) or above.text[-1] == ","


def is_row(line: Line) -> bool:
    return len(line.cells) > 2 and any(
        after.left - cell.right > 1.6 * line.size for cell, after in pairwise(line.cells)
    )


def _is_heading(lines: list[Line], after: Passage | Table | None, body: Body) -> bool:
    first = lines[0]
    if len(lines) == 1 and is_known_heading(first.text):
        return True
    if len(lines) > 3 or not isinstance(after, Passage) or len(first.cells) > 3:
        return False
    text = " ".join([line.text for line in lines])
    number = _SECTION_NUMBER.match(text)
    name = text[number.end() :] if number else text
    letters = sum(map(str.isalpha, name))
    if (
        not 3 <= letters <= 150
        or letters < 0.65 * len(name)
        or name[0].islower()
        or name[0] == "^"
        or is_caption(text)
        or "=" in text
    ):
        return False
    is_bold = bool(_BOLD.search(first.font))
    if text[-1] in ",;" or (text[-1] == "." and not (is_bold and number)):
        return False
    has_own_font = first.font != body.font and all(line.one_font for line in lines)
    stands_out = first.size > 1.12 * body.size or has_own_font or (name.isupper() and letters > 5)
    following = after.lines[0]
    leads_text = len(following.text) > 30 or _SECTION_NUMBER.match(following.text) or len(after.lines) == 1
    if first.size < 0.88 * body.size:  # The headings of back matter, but not the labels in a figure
        return is_bold and has_own_font and len(following.text) > 30 and is_right_below(following, lines[-1], 2.2)
    is_distinct = following.font != first.font or following.size < first.size or is_bold or name.isupper() or number
    return bool(stands_out and leads_text and is_distinct and following.size > 0.7 * body.size)


def _with_labels_gathered(found: list[Passage | Table]) -> Iterator[Passage | Table]:
    for (are_labels, _), group in groupby(found, lambda item: (_is_label(item), _page(item))):
        run = list(group)
        if are_labels and len(run) > 3:
            yield Passage([item.lines[0] for item in run if isinstance(item, Passage)], is_scattered=True)
        else:
            yield from run


def _page(item: Passage | Table) -> int | None:
    return item.page if isinstance(item, Table) else item.lines[0].page


def _is_label(item: Passage | Table) -> bool:
    if isinstance(item, Table) or item.is_heading or len(item.lines) > 1:
        return False
    line = item.lines[0]
    return len(line.text) < 20 and line.size < 13 and not ends_sentence(line.text) and not is_row(line)


def _start_of(passage: Passage, earlier: list[Passage | Table], body: Body) -> Passage | None:
    first = passage.lines[0]
    is_lower = first.text[0].islower()
    if passage.is_heading or passage.is_scattered or is_row(first) or not earlier:
        return None
    if not is_lower and (is_caption(first.text) or (len(passage.lines) == 1 and not ends_sentence(first.text))):
        return None
    previous = earlier[-1]
    has_moved = isinstance(previous, Table) or not is_right_below(first, previous.lines[-1], 1.9)
    if not is_lower and not (has_moved and same_size(first.size, body.size)):
        return None
    if has_moved and _is_label(passage):
        return None
    for candidate in earlier[: -_MOST_INTERRUPTIONS - 1 : -1] if has_moved else [previous]:
        if isinstance(candidate, Table):
            continue
        last = candidate.lines[-1]
        if first.page - last.page > 4 or (candidate.is_heading and not is_lower and last.size > 0.9 * first.size):
            return None
        if (
            candidate.is_heading
            or candidate.is_scattered
            or last.turn != first.turn
            or not same_size(last.size, first.size)
        ):
            continue
        if is_caption(candidate.lines[0].text) and (candidate is not previous or last.page != first.page):
            continue
        if _is_cut_off(candidate, passage):
            return candidate
        if len(candidate.lines) > 1 and last.font == first.font:
            return None
    return None


def _is_cut_off(start: Passage, rest: Passage) -> bool:
    last, first = start.lines[-1], rest.lines[0]
    full = start.lines[-2] if len(start.lines) > 1 else first
    if len(last.text) < 25 or last.right - last.left < 0.75 * (full.right - full.left) or is_row(last):
        return False
    if first.text[0].islower():
        return not ends_sentence(last.text) or last.text.endswith(_ABBREVIATIONS)
    is_prose = len(start.lines) > 1 or last.text.rpartition(" ")[2].islower()
    return is_prose and not ends_sentence(last.text)

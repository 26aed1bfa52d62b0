"""What stands around a number and makes it less than a plain value: a bound, a range or a ±."""

import re

from .numbers import DASH, DASHES, Number, UsesComma, read_numbers
from .patterns import Pattern
from .spelling import spelled_numbers

_REACH = 60
_ROUGHLY = "about|approximately|around|nearly|almost|roughly|just|only|some"
_BOUNDS = (
    "than|up to|down to|upto|at least|at most|over|under|above|below|beyond|within|exceed|exceeds|exceeded|exceeding"
    "|surpass|surpasses|surpassed|surpassing|in excess of|upwards of|or equal to|limit of|bound of"
)
_LAST_WORDS = {phrase.split()[-1] for phrase in f"{_ROUGHLY}|{_BOUNDS}|and|through".split("|")} - {"of"}
_ABOUT = rf"(?:(?:{_ROUGHLY}|approx\.|ca\.)\s|[~∼≈$€£+]\s?){{0,2}}"
_BEFORE = Pattern(
    rf"(?:(±|\+/?{DASH})|[<>≤≥⩽⩾≦≧≲≳≪≫＜＞]=?|\bsub{DASH}|\b(?:(?:no |not )?\w+ (?=than))?(?:{_BOUNDS})\s)\s?{_ABOUT}$",
    re.IGNORECASE,
)
_AFTER = Pattern(
    r"\+(?![\w/−-]|\s?[0-9])|(?:\s?[^\s0-9,;|][^\s,;|]{0,7}){0,2}? (?:or (?:more|less|fewer|higher|lower|greater|longer"
    r"|shorter|older|younger|better|above|below|over|under)|and (?:above|below|over|under|older|younger))\b"
    r"(?! than|\s?[0-9])"
)
_LINK = Pattern(rf"(.{{0,16}}?)\s?(?:{DASH}{{1,2}}|[~∼～—]|(?<![a-z])(to|through|and)\s)\s?{_ABOUT}")
_MAY_TRAIL = Pattern(
    rf"\+|%?[,;] {DASH}?[0-9]|[^,;|]{{0,24}}(?:[{DASHES}~∼～—](?<![a-z]{DASH})|{DASH}(?![1-3]\b[^.,·])[0-9]"
    r"| (?:to|through|and|or) )"
)


def qualifier(line: str, number: Number, end: int, uses_comma: UsesComma) -> str:
    """Return a flag such as `bound (>1 W)`, or "" for a plain value. `end` is where the number's unit ends."""
    if number.doubt:
        return f"{number.doubt} ({line[number.start : end]})"
    before = line[max(0, number.start - _REACH) : number.start]
    has_lead, has_tail = _may_lead(before), _MAY_TRAIL.match(line, number.end)
    if (has_lead or has_tail) and (written := _range(line, number, end, uses_comma)):
        return f"range ({written})"
    if has_lead and (lead := _BEFORE.search(before)):
        return f"{'uncertainty' if lead[1] else 'bound'} ({lead[0]}{line[number.start : end]})"
    if has_tail and (tail := _AFTER.match(line, number.end)):
        return f"bound ({line[number.start : tail.end()]})"
    return ""


def _may_lead(before: str) -> bool:
    """With `_MAY_TRAIL`, a quick test that spares most numbers the searches."""
    word = before.rstrip().rpartition(" ")[2].lower()
    if word == "of":
        return before.endswith(("excess of ", "upwards of ", "limit of ", "bound of "))
    return word in _LAST_WORDS or not (word.isalpha() or word[-1:] in "|(:")


def _range(line: str, number: Number, end: int, uses_comma: UsesComma) -> str:
    """Return the range that `number` starts or ends, as written."""
    offset = max(0, number.start - _REACH)
    text = line[offset : number.end + _REACH]
    this = Number(number.value, number.start - offset, number.end - offset)
    others = [each for each in read_numbers(text, uses_comma) if "±" not in text[max(0, each.start - 2) : each.start]]
    if line[number.start].isalpha():
        others = sorted(others + [Number(*each) for each in spelled_numbers(text)], key=lambda each: each.start)
    earlier = [other for other in others if other.end <= this.start]
    later = [other for other in others if other.start >= this.end]
    for low, high in [(other, this) for other in earlier[-1:]] + [(this, other) for other in later[:1]]:
        if (start := _range_start(text, low, high)) is not None:
            return line[offset + start : max(offset + high.end, end)]
    return ""


def _range_start(text: str, low: Number, high: Number) -> int | None:
    if text[low.end : high.start].lstrip("%") in (", ", "; "):
        is_closed = text[high.end :].lstrip("%").startswith((")", "]"))
        lead = r"(?:CIs?\]?|IQR|interval|range)[\s:=,(\[]*$" + r"|[(\[]$" * is_closed
        return low.start if low.value < high.value and re.search(lead, text[: low.start]) else None
    link = _LINK.fullmatch(re.sub(r"^\s?±\s?[0-9.,·]+", "", text[low.end : high.start]))
    if not link:
        return None
    opening = re.search(rf"\b(from|between) (?:\w+ ){{0,3}}?{_ABOUT}$", text[: low.start], re.IGNORECASE)
    unit = link[1].strip()
    if link[2] == "and":
        return opening.start() if opening and opening[1].lower() == "between" else None
    # `5 mg to 20 patients` is no range, but `5 mg to 20 mg` is.
    if unit and unit[-2:] not in text[high.end : high.end + len(unit) + 3] and not (opening and len(unit) < 12):
        return None
    return opening.start() if opening else low.start

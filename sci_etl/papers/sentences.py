"""Cleaning text and cutting it into sentences."""

import re
import unicodedata
from functools import cache
from itertools import groupby

from .limits import MAX_LINE_CHARS

# Colour codes, controls, soft hyphens, zero-width and direction marks, lone surrogates and non-characters.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|"
    "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_MAY_COMPOSE = re.compile("[^\0-\u02ff\u2010-\u2027]")
_TWO_SPACES = re.compile("  ")  # Twice as fast as `in`, on text that is full of spaces.
_PLAIN_ASCII = bytes(range(32, 127))
# What UTF-8 looks like once it has been taken for Windows-1252, as in "cafÃ©".
_TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MISREAD = re.compile(f"[\xc2-\xef](?:(?<=[ÂÃ])|(?<![à-ï]){_TAIL}|{_TAIL}{{2}})")
_ABBREVIATIONS = """
    al approx ca cf ch co corp dept dr ed eds eq eqn eqs fig figs inc jr ltd mr mrs pp prof ref refs resp sec sect
    sp spp ssp st subsp suppl tab var viz vol vs wt e.g i.e
    jan feb apr aug sep sept oct nov dec
""".split()  # noqa: SIM905
# "Al." and "Co." are elements, and "CA." is a state: these count in one letter case only.
_SPELLINGS = {*_ABBREVIATIONS, *map(str.capitalize, _ABBREVIATIONS), "FIG", "No", "Nos", "no"} - {
    *("Al", "Ca", "Co", "co", "sec")
}
_NO_ABBREVIATION = "".join(
    rf"(?<!\b(?:{'|'.join(map(re.escape, words))})\.)"
    for _, words in groupby(sorted(_SPELLINGS, key=lambda word: (len(word), word)), len)
)
# A lone capital is an initial, unless it is a unit or a label: "at 300 K. The", "vitamin D. We".
_OPENER = r"(?:The|Th[ie]se?|We|In|It|A|An|For|After|At|As|All|However|Our|To|Then|There|When)\b[^.]"
_NO_INITIAL = rf"(?:(?<!\b[A-Z]\.)|(?<=\d [A-Z]\.)|(?<=[°/][A-Z]\.)|(?= {_OPENER}))"
_NO_LIST_NUMBER = r"(?<!^\d\.)(?<!^\d\d\.)"
_ENDS_SENTENCE = _NO_ABBREVIATION + _NO_INITIAL + _NO_LIST_NUMBER
_CLOSERS = r"[\"'”’)\]]{0,2}(?:\^[\d,–-]{1,20}|\[[\d, –-]{1,20}\])?"
_STARTS = r"(?=[^a-z(\[,;:=<>±&–-]|[(\[][A-Z][a-z]* [a-z]|[a-z]{1,2}[A-Z])"
# Most sentences end in a long word or a bracket, which spares the look at every abbreviation.
_FULL_STOP = re.compile(
    rf"\. (?:(?<=[a-z][a-z][a-z][a-z][a-km-wy]\. |....\)\. )(?=[A-Z])|{_STARTS}(?<=\.{_ENDS_SENTENCE} ))", re.M
)
_BEFORE_CLOSER = re.compile(r"\.[\"'”’)\]^\[]")
_OTHER_STOP = re.compile(r"(?<=[?!]) (?=[A-Z])|(?<=[。？！]) ?(?=[^」』”）\n])")


def clean(text: str) -> str:
    """Return `text` on one line, with single spaces, nothing invisible, and misread UTF-8 put right."""
    if is_clean(text):
        return text
    if _MISREAD.search(text):
        from ftfy import fix_encoding

        text = fix_encoding(text)
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def is_clean(text: str) -> bool:
    """Tell quickly that `clean` has nothing to do. Only the few characters beyond plain ASCII need a close look."""
    others = text.encode("utf-8", "surrogatepass").translate(None, _PLAIN_ASCII).decode("utf-8", "surrogatepass")
    if others and (not others.isprintable() or _MISREAD.search(others)):
        return False
    if _MAY_COMPOSE.search(others) and not unicodedata.is_normalized("NFC", text):
        return False
    return not _TWO_SPACES.search(text) and text[:1] != " " != text[-1:]


def sentences(text: str) -> list[str]:
    """Cut clean text into sentences. Abbreviations, initials and decimals end none."""
    return sentence_lines([text]).split("\n")


def sentence_lines(paragraphs: list[str]) -> str:
    """Return clean paragraphs with one sentence a line. Many at once cost less than each alone."""
    text = _FULL_STOP.sub(".\n", "\n".join(paragraphs))
    if _BEFORE_CLOSER.search(text):
        text = _closed_stop().sub("\\1\n", text)
    if "?" in text or "!" in text or "。" in text:
        text = _OTHER_STOP.sub("\n", text)
    if max(map(len, paragraphs)) > MAX_LINE_CHARS and max(map(len, lines := text.split("\n"))) > MAX_LINE_CHARS:
        text = "\n".join([part for line in lines for part in wrapped(line)])
    return text


@cache
def _closed_stop() -> re.Pattern[str]:
    """A full stop with a quotation mark, bracket or citation after it."""
    return re.compile(rf"(\.(?=\S)(?={_CLOSERS} {_STARTS}){_ENDS_SENTENCE}{_CLOSERS}) ", re.M)


def wrapped(line: str) -> list[str]:
    """Break an over-long line, at white space where it has any."""
    parts, start = [], 0
    while len(line) - start > MAX_LINE_CHARS:
        space = line.rfind(" ", start, start + MAX_LINE_CHARS + 1)
        end = space if space > start else start + MAX_LINE_CHARS
        parts.append(line[start:end])
        start = end + (space > start)
    return [*parts, line[start:]]

"""Cleaning text and cutting it into sentences."""

import re
import unicodedata
from itertools import groupby
from operator import add

from .limits import MAX_LINE_CHARS

# Controls, soft hyphens, zero-width and direction marks, lone surrogates and non-characters.
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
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
_CLOSERS = r"[\"'”’)\]]{0,2}(?:\^[\d,–-]{1,20}|\[[\d, –-]{1,20}\])?"
_STARTS = r"(?=[^a-z(\[,;:=<>±&–-]|[(\[][A-Z][a-z]* [a-z]|[a-z]{1,2}[A-Z])"
# Most sentences end in a long word, which spares the look at every abbreviation.
_FULL_STOP = re.compile(
    r"(\.(?:(?<=[a-z][a-z][a-z][a-z][a-km-w]\.)(?= [A-Z])"
    rf"|(?={_CLOSERS} {_STARTS}){_NO_ABBREVIATION}{_NO_INITIAL}{_NO_LIST_NUMBER}{_CLOSERS})) "
)
_OTHER_STOP = re.compile(r"(?<=[?!]) (?=[A-Z])|(?<=[。？！]) ?(?=[^」』”）])")


def clean(text: str) -> str:
    """Return `text` on one line, with single spaces and nothing invisible."""
    if "  " in text or not text.isprintable():
        text = " ".join(_INVISIBLE.sub("", text).split())
    return unicodedata.normalize("NFC", text.strip())


def sentences(text: str) -> list[str]:
    """Cut clean text into sentences. Abbreviations, initials and decimals end none."""
    pieces = _FULL_STOP.split(text)
    lines = [*map(add, pieces[::2], pieces[1::2]), pieces[-1]]
    if "?" in text or "!" in text or "。" in text:
        lines = [part for line in lines for part in _OTHER_STOP.split(line)]
    if len(text) > MAX_LINE_CHARS and max(map(len, lines)) > MAX_LINE_CHARS:
        lines = [part for line in lines for part in wrapped(line)]
    return lines


def wrapped(line: str) -> list[str]:
    """Break an over-long line, at white space where it has any."""
    parts, start = [], 0
    while len(line) - start > MAX_LINE_CHARS:
        space = line.rfind(" ", start, start + MAX_LINE_CHARS + 1)
        end = space if space > start else start + MAX_LINE_CHARS
        parts.append(line[start:end])
        start = end + (space > start)
    return [*parts, line[start:]]

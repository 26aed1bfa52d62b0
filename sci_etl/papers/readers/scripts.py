"""Superscripts, subscripts and fractions as plain text, the same for every format."""

import re

from ..sentences import is_clean

# Readers put these around a script, and `settle` rewrites it once its neighbours are known. Unicode keeps the four
# for internal use, so no paper has them.
SUP, END_SUP, SUB, END_SUB = MARKS = "\ufdd0\ufdd1\ufdd2\ufdd3"

_INNERMOST = re.compile(f"([{SUP}{SUB}])([^{MARKS}]*)[{END_SUP}{END_SUB}]")
_ONE_TERM = re.compile(rf"[-+−]?[\w.,*†‡§′^{MARKS}-]*+\+?|\([^()]*\)|\[[^\[\]]*\]")
# Indented XML and HTML put a space before a script. A plain raised number may be an isotope's, so it stays apart.
_DETACHED = re.compile(rf"(?<=\w)\s++(?={SUB}|{SUP}[-−–]\d)")
_RAISED_ANYWAY = re.compile(r"[®™©°′″'*∗†‡]+")
_MAX_NESTING = 8


def settle(text: str) -> str:
    """Return marked text as it is read: `10^-3`, `H2O`, and single spaces."""
    if SUP in text or SUB in text:
        text = _DETACHED.sub("", text.replace(END_SUP + SUP, "").replace(END_SUB + SUB, ""))
        for _ in range(_MAX_NESTING):
            text, found = _INNERMOST.subn(_script, text)
            if not found:
                break
    if is_clean(text):
        return text
    for mark in MARKS:
        text = text.replace(mark, " ")
    return " ".join(text.split())


def _script(match: re.Match[str]) -> str:
    text = " ".join(match[2].split())
    previous = match.string[max(match.start() - 1, 0) : match.start()]
    after_digit = previous.isdigit()
    before_digit = match.string[match.end() : match.end() + 1].isdigit()
    gap = " " if match[2][-1:].isspace() or (before_digit and text) else ""
    if match[1] == SUB:
        return ("_" if previous == END_SUP or (after_digit and text[:1].isdigit()) else "") + text + gap
    if text in ("∘", "◦"):
        return "°" + gap
    if not text or _RAISED_ANYWAY.fullmatch(text) or (after_digit and text in ("st", "nd", "rd", "th")):
        return text + gap
    return "^" + grouped(re.sub(r" ?[-−–‐‑] ?", "-", text)) + gap


def grouped(text: str) -> str:
    """Put brackets around what is more than one term."""
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def index(text: str) -> str:
    """Return a subscript of a formula: `x_i`, but `CO2`."""
    return SUB + text + END_SUB if re.fullmatch(r"[\d.]*", text.strip()) else "_" + grouped(text)


def fraction(top: str, bottom: str) -> str:
    top, bottom = (f"({part})" if re.search(r".[-−]", part.strip()) else grouped(part) for part in (top, bottom))
    return f" {top}/{bottom} "

"""Finding a text value in a paper, whatever its letter case, spacing, hyphens or subscripts."""

import re
import unicodedata
from itertools import pairwise

from .numbers import DASHES
from .patterns import Pattern

_MINUS = Pattern(r"-(?<![^\s\0(=<>~|]-)(?=[0-9])")


def find_exact(text: str, value: str, start: int = 0) -> int:
    """Return where `value` stands in `text` as whole words, or -1."""
    while (start := text.find(value, start)) >= 0:
        if _is_whole(text, start, start + len(value)):
            break
        start += 1
    return start


def find_words(text: str, value: str) -> str | None:
    """Return `value` as `text` prints it, or None if it is not there."""
    if find_exact(text, value) >= 0:
        return value
    folded = fold(text)
    if (span := find_folded(folded, squash(folded), value)) is None:
        return None
    return text[span[0] : span[1]] if len(folded) == len(text) else value


def fold(text: str) -> str:
    """Lower the case, flatten subscripts and ligatures, and turn hyphens into spaces. A minus sign stays."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        for dash in DASHES[1:] + "—\xad":
            text = text.replace(dash, "-")
    text = _MINUS.sub("−", text.lower())
    return text.replace("-", " ").replace("^", " ").replace("_", " ").replace("\n", " ")


def squash(folded: str) -> str:
    return folded.replace(" ", "")


def find_folded(folded: str, squashed: str, value: str) -> tuple[int, int] | None:
    wanted = fold(value).strip()
    # In a symbol, case is meaning: CO is not Co.
    if len(wanted) < 3 and unicodedata.is_normalized("NFKC", value) and value.isalpha():
        return None
    if not wanted or squash(wanted) not in squashed:
        return None
    if (start := find_exact(folded, wanted)) >= 0:
        return start, start + len(wanted)
    tokens = re.findall(r"[0-9]+|\S", wanted)
    pattern = re.escape(tokens[0]) + "".join(
        (" +" if before.isdigit() and token.isdigit() else " *") + re.escape(token)
        for before, token in pairwise(tokens)
    )
    return next((found.span() for found in re.finditer(pattern, folded) if _is_whole(folded, *found.span())), None)


def _is_whole(text: str, start: int, end: int) -> bool:
    """A plural is let through, but `Si` is not in `Silver`, nor `3%` in `21.3%`."""
    if text[start - 1 : start] in " (" and text[end : end + 1] in " )" and not text[start].isdigit():
        return True
    if start and _run_together(text[start - 1], text[start]):
        return False
    if text[start].isdigit() and (
        re.fullmatch(r"[0-9][.,·]|[\s(=<>~|]?[-−–]", text[max(0, start - 2) : start])
        or (text[end - 1].isdigit() and re.match("[.,·][0-9]", text[end : end + 2]))
    ):
        return False
    if end == len(text) or not _run_together(text[end - 1], text[end]):
        return True
    return end - start > 2 and bool(re.match(r"e?s\b", text[end : end + 3]))


def _run_together(left: str, right: str) -> bool:
    """Scripts from Thai onwards put no spaces between words."""
    if left.isalpha():
        return right.isalpha() and max(left, right) < "\u0e00"
    return left.isdigit() and right.isdigit()

"""Joins lines, and decides whether a hyphen at a line's end belongs to the word."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ..document import PAGE_BREAK
from .lines import LINE_END_HYPHEN, Line

_HYPHENS = (LINE_END_HYPHEN, "-", "‐")
_HEAD = re.compile(r"[^\W_]*")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_USUAL_HEADS = frozenset({"self", "well", "half", "cross", "low", "high", "long", "short", "two", "three", "non"})
_USUAL_TAILS = frozenset(
    {"based", "defined", "derived", "driven", "free", "induced", "mediated", "specific", "treated"}
)
_ENDINGS = frozenset({"ing", "ed", "er", "est", "ers", "ly", "able", "less", "ness", "ment", "ties", "age", "ally"})


class Joiner:
    """Spells a divided word as the paper spells it elsewhere."""

    def __init__(self, lines: Iterable[Line]) -> None:
        text = "\n".join([line.text for line in lines]).lower().replace(LINE_END_HYPHEN + "\n", LINE_END_HYPHEN)
        self._words = {word.strip(".,;:()[]“”\"'") for word in set(text.split())}
        self._compounds = {pair for word in self._words if "-" in word for pair in pairwise(word.split("-"))}
        self._heads = {head for head, _ in self._compounds if len(head) > 2}
        self._tails = {tail for _, tail in self._compounds if len(tail) > 3}

    def lines(self, lines: list[Line]) -> str:
        """The text of `lines`, with a `PAGE_BREAK` for each page that it turns."""
        parts, page = [lines[0].text], lines[0].page
        for line in lines[1:]:
            parts[-1], space = self._end(parts[-1], line.text)
            text = line.text
            if line.page > page:
                # The break stands between words, so a divided word ends on the page where it began.
                word, _, rest = text.partition(" ") if not space else ("", "", text)
                text, space, page = f"{word} {PAGE_BREAK * (line.page - page)}{rest}", "", line.page
            parts.append(space + text)
        return "".join(parts).replace(LINE_END_HYPHEN, "-")

    def pair(self, before: str, after: str) -> str:
        return "".join((*self._end(before, after), after)) if before else after

    def _end(self, before: str, after: str) -> tuple[str, str]:
        """`before` as it should end, and the space that follows it."""
        if not before.endswith(_HYPHENS) or before[-2:-1] in ("", " "):
            is_range = before[-1] in "–—/" and before[-2:-1] != " "
            return before, "" if is_range or (before[-1] > "\u2fff" and _UNSPACED_SCRIPT.match(after)) else " "
        stem = before[:-1]
        head, tail = _letters(stem[:-40:-1])[::-1], _letters(after)
        if tail in ("and", "or", "to") and f"{head}{tail}".lower() not in self._words and head.lower() in self._words:
            return stem + "-", " "  # As in "short- and long-term"
        return stem + ("-" if self._is_compound(head, tail) else ""), ""

    def _is_compound(self, head: str, tail: str) -> bool:
        if not (head.isalpha() and tail.isalpha()):
            return True
        changes_case = head[-1].isupper() != tail[0].isupper()
        head, tail = head.lower(), tail.lower()
        if head + tail in self._words:
            return False
        if changes_case or (head, tail) in self._compounds:
            return True
        if tail in _ENDINGS or len(tail) < 3:
            return False
        if head in _USUAL_HEADS or tail in _USUAL_TAILS:
            return True
        starts_word = head in self._heads or (len(head) > 3 and head in self._words)
        return starts_word and len(tail) > 3 and (tail in self._words or tail in self._tails)


def _letters(text: str) -> str:
    match = _HEAD.match(text)
    return match[0] if match else ""

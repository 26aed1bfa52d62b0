"""Whole numbers in English words."""

import re
from collections.abc import Iterator

from .patterns import Pattern

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)} | {"a": 1}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}

_DIGIT = "|".join(_SMALL[1:10])
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[-‐ ](?:{_DIGIT})\b)?|{'|'.join(_SMALL)})\b"
_GROUP = rf"(?:(?:a|{_UNDER_100})[- ]hundred\b(?:(?:[- ]and)?[- ]{_UNDER_100})?|{_UNDER_100})"
_SCALED = rf"(?:a|{_GROUP})[- ](?:{'|'.join(_SCALES)})\b"
_SPELLED = Pattern(
    rf"\b(?:{_SCALED}(?: {_SCALED})?(?:(?: and)? {_GROUP})?|{_GROUP})(?![- ](?:half|third|quarter|fifth|tenth)s?\b)",
    re.IGNORECASE | re.ASCII,
)


def spelled_numbers(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield the value, start and end of each number in words."""
    for phrase in _SPELLED.finditer(text):
        total = group = 0
        for word in re.findall("[a-z]+", phrase[0].lower()):
            if word in _SCALES:
                total, group = total + group * _SCALES[word], 0
            else:
                group = group * 100 if word == "hundred" else group + _VALUES.get(word, 0)
        yield total + group, *phrase.span()


def first_word(value: int) -> str:
    """The word that a spelling of `value` is sure to hold."""
    if value >= 100:
        return next((word for word, scale in reversed(_SCALES.items()) if value >= scale), "hundred")
    return _SMALL[value] if value < 20 else _TENS[value // 10 - 2]

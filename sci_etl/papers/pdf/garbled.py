"""Tells text from what a broken font map makes of it."""

import re

from .lines import Line

# No language is written mostly in these: controls, symbols, accented letters, private and unknown characters.
_ODD = re.compile("[\x00-\x08\x0e-\x1f\x7f-\u02ff\ue000-\uf8ff\ufffd!\"#$&'@\\\\]")
_COMMON_WORD = re.compile(r" (?:the|of|and|in|with|for|de|la|et|und|der|en) ")
_FIRST_SIGNS = "!\"#$%&'"
"""A font with no map numbers its glyphs from here."""
_COMMON_LETTERS = b"etaoinsrl"
_NOT_LETTERS = bytes(set(range(256)) - set(b"abcdefghijklmnopqrstuvwxyz"))


def legible_lines(lines: list[Line]) -> tuple[list[Line], bool]:
    """Return the lines that can be read, and whether a good part of the page can't."""
    doubtful = [line for line in lines if not _COMMON_WORD.search(line.text)]
    total = sum([len(line.text) for line in lines])
    garbage = [line for line in doubtful if len(line.text) > 11 and _is_odd(line.text)]
    if len(doubtful) > 0.9 * len(lines) and _is_enciphered([line.text for line in doubtful]):
        garbage = doubtful
    lost = sum(len(line.text) for line in garbage)
    if lost < max(60, 0.15 * total):
        garbage = [line for line in garbage if sum(map(str.isalnum, filter(str.isascii, line.text))) == 0]
        return [line for line in lines if line not in garbage] if garbage else lines, False
    known = set(map(id, garbage))
    return [line for line in lines if id(line) not in known and not _is_odd(line.text)], True


def _is_odd(text: str) -> bool:
    return len(_ODD.findall(text)) > 0.45 * (len(text) - text.count(" "))


def _is_enciphered(texts: list[str]) -> bool:
    """Whether long lines are full of the first signs of ASCII, or lack the letters that all its languages use most."""
    text = "".join(text for text in texts if len(text) > 30).lower()
    signs = sorted(map(text.count, _FIRST_SIGNS))
    if len(text) > 200 and sum(signs) > 0.15 * len(text) and signs[2] > 0.005 * len(text):
        return True
    letters = text.encode("ascii", "ignore").translate(None, _NOT_LETTERS)
    if len(letters) < max(200, 0.55 * len(text)) or len(set(letters)) < 15:  # Other scripts, numbers, or DNA
        return False
    return sum(map(letters.count, _COMMON_LETTERS)) < 0.45 * len(letters)

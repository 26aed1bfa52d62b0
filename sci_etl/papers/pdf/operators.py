"""Operators that claim to be digits or punctuation, so that "n = 30 ± 2" would read "n53062".

Older journals were set with "Adv" fonts, whose symbols keep the codes of the keys that typed them.
"""

import re

from .glyphs import Glyphs

_BY_NAME = {"¼": "=", "þ": "+", "ð": "(", "Þ": ")"}
_SQUARE = {"1": "+", "3": "×", "6": "±", ",": "<", ".": ">"}
_SUSPECT = re.compile("[12356,.¼þðÞ]")


def with_true_operators(glyphs: Glyphs, usual_font: bytes) -> str:
    """The page's text, still with one character for each glyph."""
    if not usual_font.startswith(b"Adv") or " = " in glyphs.text or "±" in glyphs.text:
        return glyphs.text

    def true_character(match: re.Match[str]) -> str:
        font = glyphs.font(match.start())
        if font == usual_font or not font.startswith(b"Adv"):
            return match[0]
        if match[0] in _BY_NAME:
            return _BY_NAME[match[0]] if font.startswith((b"AdvP", b"AdvM")) else match[0]
        return _by_shape(glyphs, match.start())

    return _SUSPECT.sub(true_character, glyphs.text)


def _by_shape(glyphs: Glyphs, index: int) -> str:
    """No digit is as wide as it is tall, and no comma or full stop is as wide as a letter."""
    character = glyphs.text[index]
    size, turn = glyphs.size_and_turn(index)
    left, right, top, bottom = glyphs.ink(index, turn)
    width, height = right - left, bottom - top
    if width < 0.4 * size or width < 0.92 * height or not height:
        return character
    if width > 1.8 * height:
        return {"2": "−", "5": "=", ",": "∼"}.get(character, character)
    return _SQUARE.get(character, character)

"""Repairs within a line: superscripts, ligatures, accents, and glyphs that have no character."""

import re
import unicodedata

from .glyphs import Glyphs
from .lines import Line

_ACCENTS = dict(zip("`´ˆ˜¨ˇ˘˚¸", "\u0300\u0301\u0302\u0303\u0308\u030c\u0306\u030a\u0327", strict=True))
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
# Word's Symbol font puts these at U+F000 plus the code of the key.
_SYMBOL = dict(
    zip(
        "abcdefghiklmnpqrstuwxyzDFGLPQSWY-£¥°±³´¸¹»®¢·×",
        "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΘΣΩΨ−≤∞°±≥×÷≠≈→′•⋅",
        strict=True,
    )
) | {same: same for same in " !%&()+,./0123456789:;<=>?[]{|}"}
_UNNAMED = "\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd"
_SINGLES = "".join([*_ACCENTS, *_LIGATURES, "◦"])
# One leading character class lets the regex engine skip plain text quickly.
_SUSPECT = re.compile(
    rf"[0-9f\r{_SINGLES}{_UNNAMED}\xad\ud800-\udbff\U0001d400-\U0001d7ff]"
    r"(?:(?<=[0-9])[0-9]*|(?<=f)[fil] (?=[a-z])|(?<=\r)\n|(?<=[\ud800-\udbff])[\udc00-\udfff]|(?<!f))"
)
_IS_UNNAMED = re.compile(f"[{_UNNAMED}]")
_MINUS = "-−–‐"


class Speller:
    """Writes out stretches of one page's glyphs as they look in print. `marks` are added after the glyphs named."""

    def __init__(self, glyphs: Glyphs, marks: dict[int, str]) -> None:
        self._marks = marks
        self._glyphs = glyphs
        self._text = glyphs.text
        self._superscript_end = -9

    def spell(self, line: Line, start: int, end: int) -> str:
        text = self._text
        edits: dict[int, str] = {}
        for match in _SUSPECT.finditer(text, start, end):
            first, last = match.start(), match.end() - 1
            if "0" <= text[first] <= "9":
                self._number(line, first, last, start, edits)
            else:
                self._other(line, first, last, edits)
        if self._marks:
            edits |= {at: edits.get(at, text[at]) + self._marks[at] for at in range(start, end) if at in self._marks}
        if not edits:
            return text[start:end]
        characters = list(text[start:end])
        for index, replacement in edits.items():
            if start <= index < end:
                characters[index - start] = replacement
        return unicodedata.normalize("NFC", " ".join("".join(characters).split()))

    def _number(self, line: Line, first: int, last: int, start: int, edits: dict[int, str]) -> None:
        text = self._text
        if self._is_raised(line, last):
            self._superscript(line, last, start, edits)
        if text[first] == "2" and first < last and self._is_dash(line, first):
            edits[first] = edits.get(first, "2").replace("^2", "^-").replace("2", "−")
        # A single letter after a number may be an exponent or a note's mark.
        has_letter = text[last + 1 : last + 2].islower() and not text[last + 2 : last + 3].isalpha()
        if has_letter and last + 1 != self._superscript_end and self._is_raised(line, last + 1):
            edits[last + 1] = "^" + text[last + 1]

    def _superscript(self, line: Line, last: int, start: int, edits: dict[int, str]) -> None:
        text, first = self._text, last
        while first > start and text[first - 1].isdigit() and self._is_raised(line, first - 1):
            first -= 1
            if self._glyphs.gap(first, first + 1, line.turn) > 0.1 * line.size:  # Citations 1 and 2, not 12
                edits[first + 1] = "," + text[first + 1]
        before = self._printed_before(first, start)
        signed = before >= start and self._is_raised_sign(line, before)
        if signed:
            edits.update(dict.fromkeys(range(before + 1, first), ""))
            first, before = before, self._printed_before(before, start)
        mark = ("+" if text[first] == "+" else "-") if signed else text[first]
        # In "12,13" and "0.5", the later digits belong to the superscript that is already open.
        is_open = self._superscript_end > start and text[self._superscript_end : first].strip() in ("", ",", ".", "/")
        if is_open and first - self._superscript_end <= 3:
            edits.update(dict.fromkeys(range(before + 1, first), ""))
            if not signed and text[before].isdigit() and self._glyphs.gap(before, first, line.turn) > 0.06 * line.size:
                mark = "," + mark  # Two citations with only a space between them
        else:
            mark = "^" + mark
            if before >= start and abs(self._glyphs.gap(before, first, line.turn)) < 0.17 * line.size:
                edits.update(dict.fromkeys(range(before + 1, first), ""))
        edits[first] = mark
        self._superscript_end = last + 1

    def _other(self, line: Line, first: int, last: int, edits: dict[int, str]) -> None:
        character, glyphs = self._text[first], self._glyphs
        if character == "\r" and first < last:
            close = glyphs.gap(first - 1, last + 1, line.turn) < 0.12 * line.size
            edits[first], edits[last] = "", "" if close else " "
        elif character == "f":  # Some files follow each ligature with a space that takes no room.
            if glyphs.gap(last - 1, last + 1, line.turn) < 0.06 * line.size and self._is_ligature(line, first):
                edits[last] = ""
        elif first < last or character > "\uffff":  # Mostly the italic letters of mathematics
            whole = self._text[first : last + 1].encode("utf-16", "surrogatepass").decode("utf-16")
            edits[last], edits[first] = "", unicodedata.normalize("NFKC", whole)
        elif character == "\xad":  # Some fonts give every hyphen and minus as a soft hyphen.
            edits[first] = "-" if first == line.end - 1 or self._is_dash(line, first) else ""
        elif character in _LIGATURES:
            edits[first] = _LIGATURES[character]
        elif character in _ACCENTS:
            self._accent(line, first, edits)
        elif character == "◦":
            edits[first] = "°" if self._is_raised(line, first) else character
        else:
            edits[first] = self._unnamed(line, first)

    def _accent(self, line: Line, index: int, edits: dict[int, str]) -> None:
        """Put an accent that is drawn on its own, even words later, onto the letter under it."""
        text, glyphs = self._text, self._glyphs
        left, right, _, _ = glyphs.ink(index, line.turn)
        middle = (left + right) / 2
        for at in (index + 1, index - 1, *range(max(line.start, index - 150), min(line.end, index + 150))):
            if not text[at : at + 1].isalpha() or text[at] in _ACCENTS:
                continue
            if glyphs.origin(at, line.turn)[0] < middle < glyphs.right(at, line.turn):
                edits[index], edits[at] = "", text[at].replace("ı", "i") + _ACCENTS[text[index]]
                before, after = self._printed_before(index, line.start), index + 1 + text.startswith(" ", index + 1)
                if before >= line.start and after < line.end and glyphs.gap(before, after, line.turn) < line.size / 8:
                    edits.update(dict.fromkeys(range(before + 1, after), ""))
                return

    def _unnamed(self, line: Line, index: int) -> str:
        """A glyph with no character is never just left out: it may be the sign of a number."""
        code = ord(self._text[index])
        if 0xF000 < code < 0xF100 and b"symbol" in self._glyphs.font(index).lower():
            return _SYMBOL.get(chr(code - 0xF000), "\ufffd")
        if self._text[index] * 4 in self._text[max(0, index - 3) : index + 4]:  # The hatching of a figure
            return " "
        if self._is_dash(line, index):
            return "−"
        _, _, top, bottom = self._glyphs.ink(index, line.turn)
        return " " if bottom - top < 0.02 * line.size or code == 9 else "\ufffd"

    def _printed_before(self, index: int, start: int) -> int:
        index -= 1
        while index >= start and self._text[index].isspace():
            index -= 1
        return index

    def _is_raised(self, line: Line, index: int) -> bool:
        _, _, top, bottom = self._glyphs.ink(index, line.turn)
        return line.baseline - bottom > 0.18 * line.size and bottom - top < 0.61 * line.size

    def _is_raised_sign(self, line: Line, index: int) -> bool:
        character = self._text[index]
        if character in _MINUS or character == "+" or (_IS_UNNAMED.match(character) and self._is_dash(line, index)):
            _, _, top, bottom = self._glyphs.ink(index, line.turn)
            return line.baseline - (top + bottom) / 2 > 0.4 * line.size
        return False

    def _is_dash(self, line: Line, index: int) -> bool:
        left, right, top, bottom = self._glyphs.ink(index, line.turn)
        height = bottom - top
        return 0 < height < 0.11 * line.size and right - left > 4 * height and bottom < line.baseline

    def _is_ligature(self, line: Line, index: int) -> bool:
        """Whether the characters at `index` and after it are one glyph."""
        return self._glyphs.origin(index, line.turn) == self._glyphs.origin(index + 1, line.turn)

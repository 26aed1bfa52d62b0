"""Questions to PDFium about single glyphs. They cost more than all the rest, so they are asked where it matters."""

import ctypes
import math
import re
from collections.abc import Callable
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from .lines import LINE_END_HYPHEN


def _unchecked(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    """The same C function without the conversion of its arguments, which takes most of a call's time."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result))


_get_unicode = _unchecked(pdfium.FPDFText_GetUnicode, ctypes.c_uint)
_is_hyphen = _unchecked(pdfium.FPDFText_IsHyphen)
_get_matrix = _unchecked(pdfium.FPDFText_GetMatrix)
_get_size = _unchecked(pdfium.FPDFText_GetFontSize, ctypes.c_double)
_get_font = _unchecked(pdfium.FPDFText_GetFontInfo, ctypes.c_ulong)
_get_origin = _unchecked(pdfium.FPDFText_GetCharOrigin)
_get_advance = _unchecked(pdfium.FPDFText_GetLooseCharBox)
_get_ink = _unchecked(pdfium.FPDFText_GetCharBox)
_get_object = _unchecked(pdfium.FPDFText_GetTextObject, pdfium.FPDF_PAGEOBJECT)
_get_clip = _unchecked(pdfium.FPDFPageObj_GetClipPath, pdfium.FPDF_CLIPPATH)
_count_clip_paths = _unchecked(pdfium.FPDFClipPath_CountPaths)
_NAME_BYTES = ctypes.c_ulong(256)


class Glyphs:
    """The glyphs of one page, in the coordinates of `Line`. `text` has exactly one character for each."""

    def __init__(self, page: pypdfium2.PdfTextPage) -> None:
        self._page = ctypes.byref(page.raw.contents)
        self._name = ctypes.create_string_buffer(_NAME_BYTES.value)
        floats, doubles = (ctypes.c_float * 6)(), (ctypes.c_double * 4)()
        self._floats = memoryview(floats).cast("B").cast("f")
        self._doubles = memoryview(doubles).cast("B").cast("d")
        self._to_floats = ctypes.byref(floats)
        self._to_0, self._to_1, self._to_2, self._to_3 = (ctypes.byref(doubles, 8 * place) for place in range(4))
        self.text: str = page.get_text_range()
        if len(self.text) != (count := page.count_chars()):
            codes = [_get_unicode(self._page, index) for index in range(count)]
            self.text = "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])
            self.text = re.sub("\x02", self._hyphen_or_not, self.text)

    def _hyphen_or_not(self, match: re.Match[str]) -> str:
        return LINE_END_HYPHEN if _is_hyphen(self._page, match.start()) else match[0]

    def size_and_turn(self, index: int) -> tuple[float, int]:
        _get_matrix(self._page, index, self._to_floats)
        size, matrix = _get_size(self._page, index), self._floats
        a, b = matrix[0] * size, matrix[1] * size
        if not b and a > 0:
            return int(abs(matrix[3] * size) * 10 + 0.5) / 10 or 1, 0
        return round(abs(size) * math.hypot(matrix[2], matrix[3]), 1) or 1, round(math.atan2(b, a) / math.pi * 2) % 4

    def font(self, index: int) -> bytes:
        """The font's name, without the tag that differs between subsets of one font."""
        _get_font(self._page, index, self._name, _NAME_BYTES, None)
        name = self._name.value
        return name[7:] if name[6:7] == b"+" else name

    def origin(self, index: int, turn: int) -> tuple[float, float]:
        """Where the glyph starts along its line, and its baseline."""
        _get_origin(self._page, index, self._to_0, self._to_1)
        x, y = self._doubles[0], self._doubles[1]
        return ((y, x), (-x, y), (-y, -x))[turn - 1] if turn else (x, -y)

    def right(self, index: int, turn: int) -> float:
        _get_advance(self._page, index, self._to_floats)
        box = self._floats
        return (box[1], -box[0], -box[3])[turn - 1] if turn else box[2]

    def gap(self, before: int, after: int, turn: int) -> float:
        return self.origin(after, turn)[0] - self.right(before, turn)

    def ink(self, index: int, turn: int) -> tuple[float, float, float, float]:
        """The left, right, top and bottom of what is drawn, which tell a glyph's shape whatever it claims to be."""
        _get_ink(self._page, index, self._to_0, self._to_1, self._to_2, self._to_3)
        x0, x1, y0, y1 = self._doubles.tolist()
        if not turn:
            return x0, x1, -y1, -y0
        return ((y0, y1, x0, x1), (-x1, -x0, y0, y1), (-y1, -y0, -x1, -x0))[turn - 1]

    def is_clipped(self, index: int) -> bool:
        """Whether the glyph is cropped away, like the rest of the draft page that a figure was cut from."""
        drawn = _get_object(self._page, index)
        clip = _get_clip(drawn)
        if (count := _count_clip_paths(clip)) < 1:
            return False
        left, bottom, right, top, x, y = (ctypes.c_float() for _ in range(6))
        pdfium.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
        for path in range(count):
            xs, ys = [], []
            if not 0 < (corners := pdfium.FPDFClipPath_CountPathSegments(clip, path)) <= 6:
                continue
            for corner in range(corners):
                pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFClipPath_GetPathSegment(clip, path, corner), x, y)
                xs.append(x.value)
                ys.append(y.value)
            if right.value < min(xs) or max(xs) < left.value or top.value < min(ys) or max(ys) < bottom.value:
                return True
        return False

"""Questions to PDFium about single glyphs. Each costs a microsecond, so they are asked only where it matters."""

import ctypes
import math

import pypdfium2
import pypdfium2.raw as pdfium

Box = tuple[float, float, float, float]
"""Left, right, top and bottom, in the coordinates of `Line`."""


class Glyphs:
    """The glyphs of one page. `text` has exactly one character for each."""

    def __init__(self, page: pypdfium2.PdfTextPage) -> None:
        self._page = page.raw
        self._matrix = pdfium.FS_MATRIX()
        self._rect = pdfium.FS_RECTF()
        self._name = ctypes.create_string_buffer(128)
        self._numbers = [ctypes.c_double() for _ in range(4)]
        self._pointers = [ctypes.pointer(number) for number in self._numbers]
        self.text: str = page.get_text_range()
        if len(self.text) != (count := page.count_chars()):
            self.text = "".join([self._character(index) for index in range(count)])

    def _character(self, index: int) -> str:
        code = pdfium.FPDFText_GetUnicode(self._page, index)
        if code == 2 and pdfium.FPDFText_IsHyphen(self._page, index):
            return "\ufffe"
        return chr(code) if code < 0x110000 else "\ufffd"

    def size_and_turn(self, index: int) -> tuple[float, int]:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        size = pdfium.FPDFText_GetFontSize(self._page, index)
        a, b = matrix.a * size, matrix.b * size
        if not b and a > 0:
            return round(abs(matrix.d * size), 1) or 1, 0
        return round(abs(size) * math.hypot(matrix.c, matrix.d), 1) or 1, round(math.atan2(b, a) / math.pi * 2) % 4

    def font(self, index: int) -> bytes:
        """The font's name, without the tag that differs between subsets of one font."""
        pdfium.FPDFText_GetFontInfo(self._page, index, self._name, 128, None)
        return self._name.value.rpartition(b"+")[2] if self._name[6] == b"+" else self._name.value

    def origin(self, index: int, turn: int) -> tuple[float, float]:
        """Where the glyph starts along its line, and its baseline."""
        pdfium.FPDFText_GetCharOrigin(self._page, index, self._pointers[0], self._pointers[1])
        x, y = self._numbers[0].value, self._numbers[1].value
        return ((x, -y), (y, x), (-x, y), (-y, -x))[turn] if turn else (x, -y)

    def right(self, index: int, turn: int) -> float:
        rect = self._rect
        pdfium.FPDFText_GetLooseCharBox(self._page, index, rect)
        right: float = (rect.right, rect.top, -rect.left, -rect.bottom)[turn] if turn else rect.right
        return right

    def gap(self, before: int, after: int, turn: int) -> float:
        return self.origin(after, turn)[0] - self.right(before, turn)

    def ink(self, index: int, turn: int) -> Box:
        """The box around what is drawn, which tells a glyph's shape whatever character it claims to be."""
        pdfium.FPDFText_GetCharBox(self._page, index, *self._pointers)
        x0, x1, y0, y1 = self._numbers
        if not turn:
            return x0.value, x1.value, -y1.value, -y0.value
        return upright((x0.value, x1.value, y0.value, y1.value), turn)


def upright(box: tuple[float, float, float, float], turn: int) -> Box:
    """Convert a box from the page's own left, right, bottom and top."""
    x0, x1, y0, y1 = box
    return ((x0, x1, -y1, -y0), (y0, y1, x0, x1), (-x1, -x0, y0, y1), (-y1, -y0, -x1, -x0))[turn]

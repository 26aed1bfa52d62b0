"""Opens a PDF, and gets each page's lines from its text layer or by OCR."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from ..document import UnreadableError
from ..limits import MAX_TEXT_CHARS
from ..progress import tick
from . import ocr, text_layer
from .garbled import legible_lines
from .glyphs import Glyphs
from .lines import Line

_INSTALL_OCR = 'install the ocr extra (pip install ".[ocr]" in the sci-etl clone)'
_STAMP_CHARS = 300
"""A scanned page may carry this much text, as a library's stamp."""
_COVER_CHARS = 3000


@dataclass(slots=True)
class Pages:
    lines: list[list[Line]] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    without_text: list[int] = field(default_factory=list)
    garbled: list[int] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    by_ocr: list[int] = field(default_factory=list)

    def note(self) -> str:
        kinds = (
            ("No text on", self.without_text),
            ("Garbled text left out on", self.garbled),
            ("Damage hides", self.damaged),
            ("OCR, which can misread numbers, was used on", self.by_ocr),
        )
        notes = [f"{kind} {_listed(numbers)}." for kind, numbers in kinds if numbers]
        if (self.without_text or self.garbled) and not ocr.is_installed():
            notes.append(f"To read scanned or garbled pages, {_INSTALL_OCR}.")
        return " ".join(notes)


def read_pages(path: Path) -> Pages:
    pages = Pages()
    characters = 0
    with closing(_open(path)) as pdf:
        pages.properties = _properties(pdf)
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as page:
                    lines = _read_page(page, number, pages)
            except pypdfium2.PdfiumError:
                lines = []
                pages.damaged.append(number)
            pages.lines.append(lines)
            characters += sum([len(line.text) for line in lines])
            if characters > MAX_TEXT_CHARS:
                raise UnreadableError(f"The PDF has over {MAX_TEXT_CHARS:,} characters. Split it into its papers.")
            tick()
    if not characters or _is_only_a_cover(pages):
        raise UnreadableError(_why_no_text(pages))
    return pages


def _open(path: Path) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        with path.open("rb") as file:
            start = file.read(2048).lower()
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            reason = "The PDF needs a password. Open it with the password and save a copy that has none."
        elif not start.strip():
            reason = "The file is empty. Download the paper again."
        elif b"%pdf-" in start:
            reason = "The PDF is damaged or incomplete. Download it again."
        elif any(tag in start for tag in (b"<html", b"<!doctype html", b"<head", b"<body", b"<script")):
            reason = "The file is a web page saved as .pdf, often a login page. Download the PDF itself."
        else:
            reason = "The file is not a PDF. Download it again, or give it the suffix of its real format."
        raise UnreadableError(reason) from error


def _properties(pdf: pypdfium2.PdfDocument) -> dict[str, str]:
    try:
        return {key: pdf.get_metadata_value(key) for key in ("Title", "Subject", "doi")}
    except UnicodeDecodeError:
        return {}


def _read_page(page: pypdfium2.PdfPage, number: int, pages: Pages) -> list[Line]:
    after_table = bool(pages.lines) and sum(len(line.cells) > 1 for line in pages.lines[-1][-12:]) > 2
    with closing(page.get_textpage()) as text_page:
        lines, is_garbled = legible_lines(text_layer.read_lines(Glyphs(text_page), number, after_table))
    is_scan = sum([len(line.text) for line in lines]) < _STAMP_CHARS and _is_picture(page, has_text=bool(lines))
    if (is_garbled or is_scan) and ocr.is_installed() and (seen := ocr.read_lines(page, number)):
        pages.by_ocr.append(number)
        return seen
    if is_garbled:
        pages.garbled.append(number)
    elif is_scan:
        pages.without_text.append(number)
    return lines


def _is_picture(page: pypdfium2.PdfPage, has_text: bool) -> bool:
    """Whether anything is drawn on a page with no text, or images fill most of a page with a little."""
    if not has_text:
        return bool(pdfium.FPDFPage_CountObjects(page))
    width, height = page.get_size()
    boxes = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE], max_depth=2))
    return bool(sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) > 0.7 * width * height)


def _is_only_a_cover(pages: Pages) -> bool:
    missed = {*pages.without_text, *pages.garbled, *pages.damaged}
    read = sum(len(line.text) for lines in pages.lines for line in lines if line.page not in missed)
    return len(missed) >= 0.6 * len(pages.lines) and read < _COVER_CHARS


def _why_no_text(pages: Pages) -> str:
    if len(pages.damaged) > len(pages.garbled) + len(pages.without_text):
        return "The PDF is damaged or incomplete. Download it again."
    if not pages.garbled and not pages.without_text:
        return "The PDF's pages are blank. Download it again."
    cause = "The PDF's text layer is garbled" if pages.garbled else "The PDF has no text layer, as in a scan"
    if ocr.is_installed():
        return f"{cause}, and OCR found no text. Get another copy."
    return f"{cause}. To read it, {_INSTALL_OCR}."


def _listed(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"pages {spans}" if len(numbers) > 1 else f"page {spans}"

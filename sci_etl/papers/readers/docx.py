"""A Word document, with its tracked changes as accepted."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from ..document import Document, UnreadableError
from ..sections import REFERENCES_HEADING
from .archives import unpack
from .formulas import word_math_text
from .markup import TABLE_CAPTION, blocks_of, check_length
from .plain import KNOWN_HEADING, describe
from .scripts import END_SUB, END_SUP, SUB, SUP, settle
from .xmlfile import safe_parser, strip_namespaces

_GONE = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_SPACES = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_SCRIPTS = {"superscript": (SUP, END_SUP), "subscript": (SUB, END_SUB)}
# The Symbol font shows these letters and codes as other characters: its "m" makes 5 mg into 5 μg.
_SYMBOL_FONT = str.maketrans(
    "abcdefghijklmnopqrstuwxyzDFGLPQSWY-\xa3\xb3\xb4\xb8\xb9\xbb\xae\xa5\xa2\xd7\xb7",
    "αβχδεφγηιϕκλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΨ−≤≥×÷≠≈→∞′·•",
)
_MAX_HEADING_CHARS = 200
_MIN_TITLE_CHARS = 15


def read(path: Path) -> Iterator[Document]:
    files = unpack(path, (".xml",))
    main = next((name for name in sorted(files) if re.fullmatch(r"word/document\d*\.xml", name)), None)
    if main is None:
        raise UnreadableError("The file is not a Word document. Save it again as DOCX.")
    body = etree.Element("div")
    converter = _Converter(_parse(files.get("word/styles.xml", b"<styles/>")))
    for name in (main, "word/footnotes.xml", "word/endnotes.xml"):
        if name in files:
            converter.add(_parse(files[name]), etree.SubElement(body, "div"))
    document = describe(Document(title=converter.title, blocks=blocks_of(body[0])))
    document.blocks += blocks_of(*list(body)[1:])
    if not converter.title and len(document.title) < _MIN_TITLE_CHARS:
        document.title = ""  # A first line this short is a heading.
    if not document.blocks:
        raise UnreadableError("The Word document has no text. If its pages are pictures, save it as a PDF.")
    yield document


def _parse(data: bytes) -> Element:
    try:
        root = etree.fromstring(data, safe_parser())
    except etree.XMLSyntaxError as error:
        raise UnreadableError("The Word document is damaged. Open it in Word and save it again.") from error
    etree.strip_elements(root, etree.Entity, with_tail=False)
    check_length(root)
    strip_namespaces(root)
    return root


def _setting(element: Element, path: str, attribute: str = "val") -> str | None:
    """Return a property's value, "" if it has none, or None if it is not set."""
    found = element.find(path)
    return None if found is None else _attribute(found, attribute)


def _attribute(element: Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")


def _is_on(element: Element, path: str) -> bool:
    return _setting(element, path) not in (None, "0", "false", "off")


def _within(element: Element, tag: str) -> Iterator[Element]:
    """Yield the nearest descendants with this tag, through content controls and insertions."""
    for child in element:
        if child.tag == tag:
            yield child
        elif child.tag not in _GONE:
            yield from _within(child, tag)


class _Converter:
    def __init__(self, styles: Element) -> None:
        self.title = ""
        self._styles = {_attribute(style, "styleId"): style for style in styles.iter("style")}
        self._carried = ""
        self._has_abstract = False

    def add(self, source: Element, target: Element) -> None:
        for child in source:
            if child.tag == "p":
                self._add_paragraph(child, target)
            elif child.tag == "tbl":
                self._add_table(child, etree.SubElement(target, "table"))
            elif child.tag not in _GONE:
                self.add(child, target)
        if self._carried:
            etree.SubElement(target, "p").text, self._carried = self._carried, ""

    def _add_paragraph(self, paragraph: Element, target: Element) -> None:
        text, self._carried = self._carried + self._text(paragraph), ""
        if paragraph.find("pPr/rPr/del") is not None:
            self._carried = text  # Its paragraph mark was deleted, so it runs on into the next.
        elif text.strip():
            style = self._styles.get(_setting(paragraph, "pPr/pStyle") or "", paragraph)
            name = (_setting(style, "name") or _setting(paragraph, "pPr/pStyle") or "").lower()
            if name == "title":
                self.title = self.title or settle(text)
            if name == "abstract" and not self._has_abstract and not text.lower().startswith("abstract"):
                etree.SubElement(target, "h2").text = "Abstract"
            self._has_abstract |= name == "abstract" or text.strip(" :.").lower() == "abstract"
            if "bibliography" not in name or REFERENCES_HEADING.fullmatch(text.strip()):
                is_heading = target.tag == "div" and self._is_heading(paragraph, style, name, settle(text))
                etree.SubElement(target, "h2" if is_heading else "p").text = text
        for box in _within(paragraph, "txbxContent"):
            self.add(box, target)

    def _is_heading(self, paragraph: Element, style: Element, name: str, text: str) -> bool:
        if len(text) > _MAX_HEADING_CHARS or TABLE_CAPTION.match(text):
            return False
        levels = (_setting(element, "pPr/outlineLvl") for element in (paragraph, style))
        if name.startswith(("heading", "title")) or any(level not in (None, "9") for level in levels):
            return True
        if KNOWN_HEADING.fullmatch(text.rstrip(".")):
            return True
        # Many authors make a heading by setting a line in bold.
        runs = [run for run in _within(paragraph, "r") if self._text(run).strip()]
        return bool(runs) and not text.endswith(".") and all(_is_on(run, "rPr/b") for run in runs)

    def _text(self, element: Element) -> str:
        if element.tag == "t":
            return element.text or ""
        if element.tag == "oMath":
            return word_math_text(element)
        if element.tag == "sym":
            code = _attribute(element, "char")
            is_known = _attribute(element, "font") == "Symbol" and re.fullmatch(r"(?i)[0f]0[2-9a-f][\da-f]", code)
            return chr(int(code[2:], 16)).translate(_SYMBOL_FONT) if is_known else " "
        if element.tag in _GONE or element.tag == "txbxContent":
            return ""
        text = _SPACES.get(element.tag) or "".join(map(self._text, element))
        return self._formatted(element, text) if element.tag == "r" and text else text

    def _formatted(self, run: Element, text: str) -> str:
        if _is_on(run, "rPr/vanish"):
            return ""
        if _setting(run, "rPr/rFonts", "ascii") == "Symbol" and run.find("sym") is None:
            text = re.sub("[\uf020-\uf0ff]", lambda code: chr(ord(code[0]) & 0xFF), text).translate(_SYMBOL_FONT)
        style = self._styles.get(_setting(run, "rPr/rStyle") or "", run)
        position = _setting(run, "rPr/vertAlign") or _setting(style, "rPr/vertAlign") or ""
        before, after = _SCRIPTS.get(position, ("", ""))
        return before + text + after

    def _add_table(self, source: Element, table: Element) -> None:
        above: dict[int, Element] = {}
        for source_row in _within(source, "tr"):
            if source_row.find("trPr/del") is not None:
                continue
            row = etree.SubElement(table, "tr")
            column = _count(source_row, "trPr/gridBefore", 0)
            if column:
                etree.SubElement(row, "td", colspan=str(column))
            for source_cell in _within(source_row, "tc"):
                width = _count(source_cell, "tcPr/gridSpan", 1)
                if _setting(source_cell, "tcPr/vMerge") in ("", "continue") and column in above:
                    above[column].set("rowspan", str(int(above[column].get("rowspan", "1")) + 1))
                else:
                    tag = "th" if _is_on(source_row, "trPr/tblHeader") else "td"
                    above[column] = etree.SubElement(row, tag, colspan=str(width))
                self.add(source_cell, above[column])
                column += width


def _count(element: Element, path: str, default: int) -> int:
    digits = _setting(element, path) or ""
    return int(digits) if digits.isdecimal() and len(digits) < 4 else default

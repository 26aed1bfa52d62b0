"""XML, read one record at a time and with no entity fetched or expanded."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html.entities import html5
from itertools import chain, islice
from pathlib import Path
from typing import cast

from lxml import etree
from lxml.etree import _Element as Element

from ..document import DamagedRecord, Document, UnreadableError
from .pieces import pieces

_VERBATIM = r"!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)"
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.S)
_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?")
_CONTROLS_AS_SPACES = bytes(32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256))
_PREFIX = re.compile(r"xmlns:([A-Za-z][\w-]*)\s*=")
_USUAL_PREFIXES = {"ali", "mml", "oasis", "xlink", "xsi"}


def safe_parser() -> etree.XMLParser:
    return etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )


def read_elements(path: Path, *names: str) -> Iterator[tuple[int, Element] | DamagedRecord]:
    """Yield each element with one of these names, and its line. Its tags lose their namespaces.

    Each is parsed alone, without the file's DOCTYPE: damage stays in one record, and no entity is ever declared.
    """
    name = "|".join(names)
    start_tag = re.compile(rf"<(?:({name})(?=[\s>])|{_VERBATIM})", re.S)
    end_tag = re.compile(rf"</(?:{name})\s*>")
    chunks = pieces(path, lambda text: (tag.start() for tag in start_tag.finditer(text) if tag[1]))
    prolog, first = next(chunks), next(chunks, None)
    if first is None:
        raise UnreadableError(f"The XML has no <{names[0]}> in it. Export or download it again.")
    prefixes = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in _USUAL_PREFIXES.union(_PREFIX.findall(prolog)))
    parser = safe_parser()
    line = prolog.count("\n") + 1
    if end_tag.search(prolog):
        yield DamagedRecord(f"The record above line {line} has lost its start. Export it again.")
    for chunk in chain([first], chunks):
        end = end_tag.search(chunk)
        if not end:
            yield DamagedRecord(f"The XML that starts at line {line} is cut off. Export or download it again.")
        else:
            yield _parse(f"<record {prefixes}>{chunk[: end.end()]}</record>", line, parser)
        line += chunk.count("\n")
        if end and end_tag.search(chunk, end.end()):
            yield DamagedRecord(f"The record that ends by line {line} has lost its start. Export it again.")
    if end and _is_left_open(prolog, chunk[end.end() :]):
        yield DamagedRecord(f"The file is cut off at line {line}, so records may be missing. Export it again.")


def read_articles(
    path: Path, name: str, convert: Callable[[int, Element], Document | DamagedRecord]
) -> Iterator[Document | DamagedRecord]:
    """A file of one article is one paper, and a file of several is an export."""
    items = read_elements(path, name)
    first = list(islice(items, 2))
    for item in chain(first, items):
        result = item if isinstance(item, DamagedRecord) else convert(*item)
        if len(first) == 1:
            if isinstance(result, DamagedRecord):
                raise UnreadableError(result.reason)
            result.record = None
        yield result


def _is_left_open(prolog: str, epilogue: str) -> bool:
    return "</" not in epilogue and bool(re.search(r"<[\w:-]+(?:\s[^<>]*)?>\s*\Z", prolog))


def _parse(source: str, line: int, parser: etree.XMLParser) -> tuple[int, Element] | DamagedRecord:
    if "&" in source:
        parts = _CDATA.split(source)
        parts[::2] = [_AMPERSAND.sub(_character, part) for part in parts[::2]]
        source = "".join(parts)
    try:
        element = etree.fromstring(source.encode(errors="replace").translate(_CONTROLS_AS_SPACES), parser)[0]
    except etree.XMLSyntaxError as error:
        cause = re.sub(r",? line \d+(?:, column \d+)?", "", error.msg).strip()
        return DamagedRecord(
            f"The XML is damaged at line {line + (error.lineno or 1) - 1} ({cause}). Export or download it again."
        )
    strip_namespaces(element)
    return line, element


def strip_namespaces(root: Element) -> None:
    for element in select(root, "descendant-or-self::*[namespace-uri()]"):
        element.tag = element.tag.rpartition("}")[2]


def _character(match: re.Match[str]) -> str:
    """Spell a standard named character by its number. Any other `&` stays as it was typed."""
    if match[1] in html5:
        return "".join(f"&#{ord(character)};" for character in html5[match[1]])
    return "&amp;" + (match[1] or "")


def select(element: Element, xpath: str) -> list[Element]:
    return cast("list[Element]", _compiled(xpath)(element))


@cache
def _compiled(xpath: str) -> etree.XPath:
    return etree.XPath(xpath, regexp=False)

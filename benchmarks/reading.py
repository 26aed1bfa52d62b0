"""Measure the PDF reader against the publishers' XML of the same papers.

Usage: python benchmarks/reading.py CORPUS [--misses]

CORPUS has a folder `pdf` and a folder `jats`. Files with the same stem are one paper.
"""

import argparse
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pypdfium2

from sci_etl.papers.document import Document, Table, UnreadableError
from sci_etl.papers.readers import pdf

FLOATS = {"table-wrap", "fig", "disp-formula", "supplementary-material", "tex-math"}
SPACED = {"p", "title", "td", "th", "break", "sup", "list-item"}


def xml_text(element: Element | None) -> str:
    if element is None:
        return ""
    inner = "".join(("" if child.tag in FLOATS else xml_text(child)) + (child.tail or "") for child in element)
    text = (element.text or "") + inner
    return f" {text} " if element.tag in SPACED else text


def words(text: str) -> str:
    return " ".join(re.findall("[a-z]+", unicodedata.normalize("NFKC", text).lower()))


def numbers(text: str) -> list[str]:
    return re.findall(r"\d+(?:[.·]\d+)?", text)


def paragraphs(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "p":
            yield child
        elif child.tag not in FLOATS:
            yield from paragraphs(child)


def sentences(article: Element) -> Iterator[str]:
    for paragraph in (paragraph for body in article.findall("body") for paragraph in paragraphs(body)):
        for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(xml_text(paragraph).split())):
            if len(sentence) > 60 and sentence.isascii() and not numbers(sentence):
                yield sentence


def lines_of(document: Document) -> list[str]:
    return [
        line
        for block in document.blocks
        for line in ([block.caption, *block.header, *block.rows] if isinstance(block, Table) else [block.text])
    ]


def in_order(wanted: list[str], found: list[str]) -> bool:
    remaining = iter(found)
    return all(number in remaining for number in wanted)


def is_alike(found: str, wanted: str, least: float) -> bool:
    return SequenceMatcher(None, words(found).split(), words(wanted).split(), autojunk=False).ratio() >= least


def checks(document: Document, article: Element) -> Iterator[tuple[str, bool, str]]:
    """Yield the measure, whether the reader met it, and the XML's text."""
    texts = [words(line) for line in lines_of(document)]
    whole = "\n".join(texts)
    for sentence in sentences(article):
        yield "sentences", words(sentence) in whole, sentence
    tables = [block for block in document.blocks if isinstance(block, Table)]
    rows = [numbers(row) for table in tables for row in table.header + table.rows]
    for row in article.iterfind(".//tbody/tr"):
        if len(wanted := numbers(text := xml_text(row))) >= 2:
            yield "table rows", any(in_order(wanted, found) for found in rows), " ".join(text.split())
    title = xml_text(article.find("front//article-title"))
    yield "titles", is_alike(document.title, title, 0.95), title
    abstracts = [xml_text(abstract) for abstract in article.iterfind("front//abstract")]
    if abstracts:
        yield "abstracts", any(is_alike(document.abstract, text, 0.9) for text in abstracts), abstracts[0]
    if doi := article.findtext("front//article-id[@pub-id-type='doi']"):
        yield "DOIs", document.doi == doi.lower(), doi
    years = [year.text for year in article.iterfind("front//pub-date/year")]
    yield "years", str(document.year) in years, str(years)


def raw_text(path: Path) -> str:
    with pypdfium2.PdfDocument(path) as file:
        return "\n".join(page.get_textpage().get_text_range() for page in file).replace("\r\n", "\n")


def measure(paths: list[Path], show_misses: bool = False) -> dict[str, float]:
    """Print the figures, and return the shares."""
    met: Counter[str] = Counter()
    total: Counter[str] = Counter()
    seconds, raw_seconds, pairs = [], [], 0
    for path in paths:
        start = time.process_time()
        try:
            with patch("sci_etl.papers.pdf.ocr.is_installed", return_value=False):
                document = next(pdf.read(path))
        except UnreadableError:
            continue
        middle = time.process_time()
        raw = raw_text(path)
        seconds.append(middle - start)
        raw_seconds.append(time.process_time() - middle)
        xml = path.parent.with_name("jats") / f"{path.stem}.xml"
        if not xml.exists() or "Garbled" in document.note:
            continue
        pairs += 1
        total["characters saved"] += len(raw)
        met["characters saved"] += len(raw) - len("\n".join(lines_of(document)))
        root = ElementTree.parse(xml).getroot()
        for name, is_met, text in checks(document, next(root.iter("article"))):
            total[name] += 1
            met[name] += is_met
            if show_misses and not is_met:
                print(f"{path.stem}: {name}: {text[:300]}")
    print(f"{pairs} pairs")
    for name in total:
        print(f"{name:17}{met[name] / total[name]:7.1%}  {met[name]:,} of {total[name]:,}")
    for name, times in (("reader", seconds), ("raw text", raw_seconds)):
        print(
            f"{name:17}median {median(times) * 1000:.0f} ms, mean {mean(times) * 1000:.0f} ms of CPU, {len(times)} PDFs"
        )
    return {name: met[name] / total[name] for name in total}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--misses", action="store_true", help="print what the reader missed")
    arguments = parser.parse_args()
    measure(sorted((arguments.corpus / "pdf").glob("*.pdf")), arguments.misses)

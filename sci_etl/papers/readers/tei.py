"""TEI, as GROBID makes it from a PDF."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from ..document import Block, DamagedRecord, Document, Heading
from ..doi import find_doi
from .markup import abstract_text, blocks_of, drop, text_of
from .records import find_year
from .xmlfile import read_articles, select

_AS_HTML = {
    **dict.fromkeys(("figDesc", "formula", "item", "list", "note", "ab", "l"), "div"),
    "head": "h2",
    "row": "tr",
    "cell": "td",
    "lb": "br",
}


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    return read_articles(path, "TEI", _document)


def _document(line: int, tei: Element) -> Document | DamagedRecord:
    _to_html(tei)
    source = "teiHeader/fileDesc/sourceDesc"
    abstract = select(tei, "teiHeader/profileDesc/abstract")
    dates = select(tei, f"teiHeader/fileDesc/publicationStmt/date | {source}//imprint/date")
    document = Document(
        title=text_of(tei.find("teiHeader/fileDesc/titleStmt/title")),
        abstract=abstract_text(*abstract),
        doi=find_doi(text_of(*select(tei, f"{source}//idno[@type='DOI' or @type='doi']"))),
        year=find_year(" ".join(date.get("when") or text_of(date) for date in dates)),
        record="",
        authors=[text_of(*name) for name in select(tei, f"{source}//author/persName")],
        journal=text_of(*select(tei, f"{source}//monogr/title[@level='j']")[:1]),
    )
    if body := blocks_of(*tei.findall("text")):
        front: list[Block] = [Heading(document.title)] if document.title else []
        if document.abstract:
            front += [Heading("Abstract"), *blocks_of(*abstract)]
        document.blocks = front + body
    if not (document.title or document.abstract or body):
        return DamagedRecord(f"The TEI at line {line} has no title or text. Use the PDF that it was made from.")
    return document


def _to_html(tei: Element) -> None:
    for references in list(tei.iter("listBibl")):
        drop(references)
    for raised in tei.iter("hi"):
        rendering = raised.get("rend", "")
        raised.tag = "sup" if "sup" in rendering else "sub" if "sub" in rendering else "span"
    # GROBID leaves no space between sentences, nor before the number of a formula or a footnote.
    for element in select(tei, ".//s | .//label | .//ref[@type='foot']"):
        element.text = f" {element.text or ''}"
    for figure in list(tei.iter("figure")):
        _join_caption(figure)
    for head in select(tei, ".//table/head"):
        head.tag = "caption"
    for cell in tei.iter("cell"):
        cell.set("colspan", cell.get("cols", "1"))
        cell.set("rowspan", cell.get("rows", "1"))
    for element in list(tei.iter(*_AS_HTML)):
        element.tag = _AS_HTML[element.tag]


def _join_caption(figure: Element) -> None:
    head, label, description = (text_of(*figure.findall(tag)) for tag in ("head", "label", "figDesc"))
    # GROBID often repeats the head in the description, and the label in the head.
    repeated = "".join(description.split()).startswith("".join(head.split()))
    caption = description if repeated and head else f"{head or label} {description}"
    for element in select(figure, "head | label | figDesc"):
        drop(element)
    table = figure.find("table")
    if table is None:
        figure.text = caption
    else:
        etree.SubElement(table, "caption").text = caption

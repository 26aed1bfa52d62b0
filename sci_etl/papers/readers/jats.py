"""JATS, the XML of PubMed Central and most publishers."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from ..document import Block, DamagedRecord, Document, Heading, Table
from ..doi import find_doi
from ..sections import REFERENCES_HEADING
from .markup import abstract_text, blocks_of, drop, text_of
from .records import find_year
from .xmlfile import read_articles, select

_AS_HTML = {
    **dict.fromkeys(("abstract", "trans-abstract", "ack", "app", "app-group", "attrib", "back", "bio"), "div"),
    **dict.fromkeys(("boxed-text", "code", "def-list", "disp-quote", "fig", "fig-group", "fn", "fn-group"), "div"),
    **dict.fromkeys(("glossary", "list", "list-item", "notes", "preformat", "sec", "speech", "statement"), "div"),
    **dict.fromkeys(("supplementary-material", "table-wrap", "table-wrap-foot", "verse-line"), "div"),
    "title": "h2",
    "break": "br",
    "row": "tr",
    "entry": "td",
    "array": "table",
}
_NOT_TEXT = ("object-id", "alt-text", "permissions", "processing-meta", "sec-meta", "ref")
# Editors' letters and authors' replies are about the paper, and their numbers are not its results.
_REVIEW = re.compile(r"comment|report|reply|decision|review|letter|response|assessment")


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    return read_articles(path, "article", _document)


def _document(line: int, article: Element) -> Document | DamagedRecord:
    def first(xpath: str) -> str:
        return text_of(*select(article, xpath)[:1])

    if article.find("item-info") is not None:
        return DamagedRecord(f"The article at line {line} is in a publisher's own XML, and not JATS. Use its PDF.")
    meta = "front/article-meta"
    for note in select(article, f"{meta}/title-group//xref | {meta}/title-group//fn"):
        drop(note)
    _to_html(article)
    abstracts = select(article, f"{meta}/div[@was='abstract']")
    main = [item for item in abstracts if item.get("abstract-type") in (None, "structured")] or abstracts
    dates = select(article, f"{meta}/pub-date[not(@pub-type='pmc-release')]/year")
    document = Document(
        title=": ".join(filter(None, [first(f"{meta}/title-group/{tag}") for tag in ("article-title", "subtitle")])),
        abstract=abstract_text(*main[:1]),
        doi=find_doi(first(f"{meta}/article-id[@pub-id-type='doi']")),
        year=min(filter(None, (find_year(text_of(date)) for date in dates)), default=None),
        record=first(f"{meta}/article-id[starts-with(@pub-id-type, 'pmc')]") or first(f"{meta}/article-id"),
        authors=[
            ", ".join(map(text_of, select(name, "surname | given-names")))
            for name in select(article, f"{meta}/contrib-group/contrib[not(@contrib-type!='author')]//name[1]")
        ],
        journal=first("front/journal-meta//journal-title"),
    )
    rest = select(article, "body | div | floats-group | floats-wrap")
    for part in article.iterfind("sub-article"):
        if not _REVIEW.search(part.get("article-type", "")):
            rest += select(part, "body | div | floats-group")
    if body := blocks_of(*rest):
        document.blocks = (
            _front(document.title, abstracts + select(article, f"{meta}/div[@was='trans-abstract']")) + body
        )
    if not (document.title or document.abstract or body):
        return DamagedRecord(f"The article at line {line} has no title or text in JATS form. Use its PDF.")
    if document.abstract and article.find("body") is None and not any(isinstance(block, Table) for block in body):
        document.blocks = []
        document.note = "The XML holds the abstract and not the full text."
    return document


def _front(title: str, abstracts: list[Element]) -> list[Block]:
    blocks: list[Block] = [Heading(title)] if title else []
    for abstract in abstracts:
        if abstract.find("h2") is None:
            blocks.append(Heading("Abstract"))
        blocks += blocks_of(abstract)
    return blocks


def _to_html(article: Element) -> None:
    for choices in list(article.iter("alternatives", "inline-formula", "disp-formula")):
        _keep_one_form(choices)
    for element in [*article.iter(*_NOT_TEXT), *select(article, ".//ref-list/title | .//ref-list/label")]:
        drop(element)
    for title in select(article, ".//sec[ref-list or parent::back]/title"):
        if REFERENCES_HEADING.fullmatch(text_of(title)):
            for element in select(title, ". | ../p | ../list"):
                drop(element)
    # Some publishers end each abstract and caption with a DOI of its own.
    for paragraph in select(article, ".//p[ext-link[@ext-link-type='doi']][starts-with(normalize-space(), 'DOI:')]"):
        drop(paragraph)
    for formula in article.iter("tex-math"):
        from .tex import tex_to_text

        formula.text = tex_to_text(re.sub(r"(?s)\A.*\\begin\{document\}", "", formula.text or ""), is_math=True)
    for label in select(article, ".//disp-formula/label"):
        drop(label, f"({text_of(label).strip('()')})")
    for link in list(article.iter("xref")):
        _set_off(link)
    for group in article.iter("tgroup"):
        _name_spans(group)
    for holder in select(article, ".//*[label or caption]"):
        _join_label(holder)
    for element in article.iter("disp-formula", "term", "label", "surname", "given-names"):
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    for definition in select(article, ".//def-item"):
        definition.tag = "div"
        etree.strip_tags(definition, "p")
    for element in list(article.iter(*_AS_HTML)):
        element.set("was", element.tag)
        element.tag = _AS_HTML[element.tag]


def _keep_one_form(choices: Element) -> None:
    forms = [form for name in ("table", "math", "tex-math", "textual-form") for form in choices.iterchildren(name)]
    for form in forms:
        if form.tag != forms[0].tag:
            drop(form)


def _set_off(link: Element) -> None:
    """Keep the number of a citation or a note from passing for an exponent, or for more digits."""
    parent, previous = link.getparent(), link.getprevious()
    if parent is None:
        return  # It went with the citation before it.
    raised = parent if parent.tag == "sup" else link.find("sup")
    if link.get("ref-type") == "bibr":
        before = (parent.text if previous is None else previous.tail) or " "
        if raised is None and (link.text or "").isdigit() and (before[-1].isalnum() or before[-1] == "."):
            raised = link
        if raised is not None:
            drop(raised, f" [{text_of(raised).removeprefix('^').strip('[]()')}]")
    elif link.get("ref-type") in ("fn", "table-fn") and raised is None and len(text_of(link)) < 3:
        link.tag = "sup"


def _name_spans(group: Element) -> None:
    """Restate the spans of an OASIS table as HTML gives them."""
    columns = {spec.get("colname"): place for place, spec in enumerate(group.iterchildren("colspec"))}
    for entry in group.iter("entry"):
        entry.set("colspan", str(columns.get(entry.get("nameend"), 0) - columns.get(entry.get("namest"), 0) + 1))
        if (more := entry.get("morerows", "")).isdecimal():
            entry.set("rowspan", str(int(more[:5]) + 1))


def _join_label(holder: Element) -> None:
    """Put a label on one line with what it labels, and a table's caption into the table."""
    label, caption = holder.find("label"), holder.find("caption")
    if caption is not None or holder.tag == "table-wrap":
        text = text_of(label, caption)
        tables = select(holder, "table | */table") if holder.tag == "table-wrap" else []
        for element in (label, caption):
            if element is not None:
                drop(element)
        for table in tables:
            etree.SubElement(table, "caption").text = text
        if not tables:
            holder.insert(0, paragraph := etree.Element("p"))
            paragraph.text = text
    elif label is not None and (after := label.getnext()) is not None and after.tag in ("title", "p"):
        after.text = f"{text_of(label)} {after.text or ''}"
        drop(label)

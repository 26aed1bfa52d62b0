"""A paper as a publisher's web page, without the site around it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from sci_etl.decoding import declared_code_page, decode

from ..document import Block, Document, Heading, Paragraph, Table, UnreadableError
from ..doi import find_doi
from ..limits import MAX_MARKUP_BYTES
from ..sections import find_abstract, without_references
from .markup import BLOCKS, HEADINGS, abstract_text, blocks_of, check_length, drop, is_layout, parse_html, text_of
from .plain import describe
from .records import find_year, plain_text
from .xmlfile import select

_META_NAMES = {
    "title": ("citation_title", "dc.title", "dcterms.title", "prism.title", "eprints.title"),
    "abstract": ("citation_abstract", "dcterms.abstract", "eprints.abstract"),
    "description": ("dc.description",),
    "doi": ("citation_doi", "prism.doi", "dc.identifier", "dc.identifier.doi", "doi"),
    "date": ("citation_publication_date", "citation_date", "citation_year", "prism.publicationdate", "dc.date"),
    "authors": ("citation_author", "dc.creator", "dc.contributor"),
    "journal": ("citation_journal_title", "prism.publicationname"),
}
_NEVER_TEXT = (
    "head",
    "script",
    "style",
    "noscript",
    "template",
    "svg",
    "iframe",
    "select",
    "textarea",
    "button",
    "nav",
)
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "menu", "doc-bibliography", "doc-toc"}
_FURNITURE = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|toolbar|cookies?|consent|banner|share|sharing|social"
    r"|advert\w*|ads?|related|recommend\w*|newsletter|login|skip|toc|metrics|altmetrics?|comments?|downloads?|masthead"
    r"|widget|tooltip|(?:site|page)[ _-]*(?:header|footer)|(?:sr|screen-reader)-(?:only|text)|visually-?hidden"
    r"|references|ref-?list|bibliography|cited-?by|mathjax[_-]preview|katex-html)(?![a-z])|^(?:footer|header)$"
)
_CONTROL = re.compile(
    r"(?:download|view|open in|show|hide|full[ -]size|back to|go to|skip to)\b[\w ()]{0,30}|google scholar", re.I
)
_ABOUT_THE_PAPER = re.compile(r"decision letter|authors?'? response|peer review(?: reports?)?|reader comments", re.I)
_ABSTRACT_NAME = re.compile(r"(?!graphical|toc|view|show|link|tab)(?:[a-z]+[-_]+)?abstract(?:[-_]+(?:content|text))?")
_BODY_HEADING = re.compile(r"introduction|methods?|results|discussion|experiment", re.I)
_GATE = re.compile(
    r"\b(?:(?:sign|log)[ -]?in\b|access (?:denied|options|through your|to this (?:article|content|page))|get access"
    r"|(?:purchase|buy|rent) (?:this |the )?(?:article|access|pdf)|subscribe to|subscription (?:content|required)"
    r"|page (?:was |could )?not (?:be )?found|40[34]\W+(?:not found|forbidden|error)|error 40[34]|service unavailable"
    r"|enable (?:javascript|cookies)|captcha|just a moment|you are (?:a )?human|too many requests|session has expired)",
    re.I,
)
# No research paper is shorter than this, and few error pages or abstract pages are longer.
_SHORT_PAGE_CHARS = 3000


def read(path: Path) -> Iterator[Document]:
    if path.stat().st_size > MAX_MARKUP_BYTES:
        raise UnreadableError(f"The page is over {MAX_MARKUP_BYTES >> 20:,} MB, the limit. Save it as HTML only.")
    data = path.read_bytes()
    page = parse_html(decode(data, declared_code_page(data)))
    try:
        yield _document(page)
    except RecursionError:
        raise UnreadableError("The page is nested too deeply to be read. Use the PDF of this paper.") from None


def _document(page: Element) -> Document:
    meta = _meta(page)
    window_title = text_of(page.find(".//title"))
    links_to_pdf = bool(select(page, "//meta[@name='citation_pdf_url']"))
    content = _content(page)
    title = next(iter(meta["title"]), "") or next(filter(None, map(text_of, content.iter("h1"))), window_title)
    marked_abstract = _marked_abstract(content)
    blocks = _from_title(_without_reviews(without_references(blocks_of(content))), title)
    document = Document(
        title=title,
        abstract=marked_abstract or find_abstract(blocks) or " ".join(meta["abstract"] or meta["description"]),
        doi=next(filter(None, map(find_doi, meta["doi"])), ""),
        year=find_year(" ".join(meta["date"])),
        blocks=blocks,
        authors=meta["authors"],
        journal=next(iter(meta["journal"]), ""),
    )
    _check_for_full_text(describe(document), window_title, links_to_pdf=links_to_pdf)
    return document


def _meta(page: Element) -> dict[str, list[str]]:
    stated: dict[str, list[str]] = {}
    for tag in page.iter("meta"):
        if value := plain_text(tag.get("content", "")):
            stated.setdefault(tag.get("name", "").lower(), []).append(value)
    fields = {field: [stated[name] for name in names if name in stated] for field, names in _META_NAMES.items()}
    return {field: found[0] if found else [] for field, found in fields.items()}


def _names(element: Element) -> list[str]:
    """Return an element's classes and id, with camelCase as camel-case."""
    names = f"{element.get('class', '')} {element.get('id', '')}"
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", names).lower().split()


def _content(page: Element) -> Element:
    """Empty all that is not the paper, and return the part of the page that holds it."""
    for element in page.iter(etree.Element):
        element.tag = "span" if not element.tag.rpartition(":")[2].isalnum() else element.tag.rpartition(":")[2]
    for formula in select(page, "//script[starts-with(@type, 'math/tex')][not(../*//math)]"):
        from .tex import tex_to_text

        drop(formula, tex_to_text(formula.text or "", is_math=True))
    for element in list(page.iter(*_NEVER_TEXT)):
        drop(element)
    check_length(page)
    for link in list(page.iter("a")):
        if _CONTROL.fullmatch(text_of(link)):
            drop(link)
    for table in [table for table in page.iter("table") if is_layout(table)]:
        table.tag = "div"
    prose, linked, total = _sizes(page)
    for element in list(page.iter()):
        # A class such as "has-sidebar" may stand on the element that holds the whole paper.
        if prose[element] * 2 <= prose[page] and _is_furniture(element, linked[element], total[element]):
            drop(element)
    for citation in select(page, "//sup[.//a[contains(@href, '#')]][not(ancestor::table)]"):
        text = text_of(citation).removeprefix("^").strip("[]()")
        drop(citation, f" [{text}]")
    prose, _, _ = _sizes(page)
    holders = [part for part in page.iter("body", "main", "article") if prose[part] >= 0.8 * prose[page]]
    return holders[-1] if holders else page


def _sizes(page: Element) -> tuple[Counter[Element], Counter[Element], Counter[Element]]:
    """Count the characters in each element: of running text, of links, and of all text."""
    prose, linked, total = Counter[Element](), Counter[Element](), Counter[Element]()
    for element in reversed(list(page.iter())):
        own = sum(len(text.strip()) for text in (element.text, *(child.tail for child in element)) if text)
        total[element] += own
        prose[element] += own if own > 30 and element.tag not in ("a", "li", "span", "title") else 0
        if element.tag == "a" and element.get("href") is not None:
            linked[element] = total[element]
        if (parent := element.getparent()) is not None:
            for sizes in (prose, linked, total):
                sizes[parent] += sizes[element]
    return prose, linked, total


def _is_furniture(element: Element, linked: int, total: int) -> bool:
    if element.tag in ("html", "body") or next(element.iterancestors("table", "math"), None) is not None:
        return False
    if element.get("role") in _FURNITURE_ROLES:
        return True
    if element.tag in ("header", "footer", "aside", "form"):
        in_paper = next(element.iterancestors("article", "main", "section", "figure"), None) is not None
        if not in_paper and not select(element, ".//table | .//figure | self::header//h1"):
            return True
    if element.tag in ("ul", "ol", "div", "p") and linked > 0.8 * total and not select(element, ".//table | .//h1"):
        return not re.match(r"(?i)\W*(?:table|fig)", text_of(element)) or element.tag in ("ul", "ol")
    # A section's id is often made from its heading, as in "related-work".
    first = next(iter(element), element)
    own_id = re.sub(r"\W+", "-", text_of(first).lower()) if first.tag in HEADINGS or element.tag in HEADINGS else ""
    names = [name for name in _names(element) if name not in own_id or name != element.get("id", "").lower()]
    is_named = any(_FURNITURE.search(name) for name in names) and element.find(".//table") is None
    return is_named and (element.tag in BLOCKS or (element.tag == "span" and not linked))


def _marked_abstract(content: Element) -> str:
    for element in content.iter("section", "div", "p", "blockquote", "span"):
        if any(map(_ABSTRACT_NAME.fullmatch, _names(element))) and element.find(".//h1") is None:
            text = abstract_text(element)
            if 0 < len(text) < 2 * _SHORT_PAGE_CHARS:
                return re.sub(r"^(?i:abstract)[:.]\s*| Keywords\b.{0,300}$", "", text)
    return ""


def _without_reviews(blocks: list[Block]) -> list[Block]:
    kept = []
    in_review = False
    for block in blocks:
        if isinstance(block, Heading):
            in_review = bool(_ABOUT_THE_PAPER.fullmatch(block.text))
        if not in_review:
            kept.append(block)
    return kept


def _from_title(blocks: list[Block], title: str) -> list[Block]:
    """Start at the title: what stands above it is the site's."""
    letters = re.sub(r"\W", "", title.lower())
    for place, block in enumerate(blocks):
        if isinstance(block, Table) or len(block.text) > len(title) + 300:
            break
        if re.sub(r"\W", "", block.text.lower()) == letters:
            return [Heading(block.text), *(later for later in blocks[place + 1 :] if later != block)]
    return [Heading(title), *blocks] if title else blocks


def _check_for_full_text(document: Document, window_title: str, *, links_to_pdf: bool) -> None:
    """Refuse a page that stands in a paper's place, or keep only its abstract if it has one."""
    paragraphs = [block.text for block in document.blocks if isinstance(block, Paragraph)]
    headings = [block.text for block in document.blocks if isinstance(block, Heading)]
    body = sum(len(text) for text in paragraphs if len(text) > 150) - len(document.abstract)
    has_table = any(isinstance(block, Table) for block in document.blocks)
    sections = [text for text in headings[1:] if _BODY_HEADING.search(text) and text not in document.abstract]
    if body > _SHORT_PAGE_CHARS:
        return
    notices = [text for text in (window_title, *headings, *paragraphs) if text not in document.abstract]
    is_gate = len(sections) < 2 and any(_GATE.search(text) for text in notices if len(text) < 400)
    is_landing = links_to_pdf and not has_table and not sections and body < len(document.abstract)
    if document.abstract and (is_gate or is_landing or not (paragraphs or has_table)):
        document.blocks = []
        document.note = "The page shows the abstract and not the full text."
    elif is_gate or not (paragraphs or has_table):
        raise UnreadableError(
            "The page holds no paper: it is empty, or a login, paywall or error page. "
            "Open the full text in a browser and save it again, or use the PDF."
        )

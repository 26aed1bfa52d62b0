"""A record of an export as a Document, whatever its database calls the fields."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from ..document import DamagedRecord, Document
from ..doi import find_doi
from .scripts import END_SUB, END_SUP, SUB, SUP, settle

Fields = Mapping[str, Sequence[str]]
"""A record's values under their `column_key`."""

# The best name comes first. The short ones are the tags of RIS, MEDLINE and Web of Science.
FIELD_NAMES = {
    "title": """title article_title document_title primary_title item_title paper_title study_title ti t1 display_name
        original_title titel titre título titulo tt bti ct bt booktitle short_title st""",
    "abstract": """abstract abstract_note abstract_text abstracttext abstracts ab n2 notes_abstract original_abstract
        oab summary resumen resumo résumé zusammenfassung description""",
    "text": "text full_text fulltext body body_text content article_text",
    "doi": "doi di do item_doi article_doi doi_link doi_url digital_object_identifier ids.doi lid aid",
    "link": "url ur link l2 l3 lk m3 full_text_link",
    "year": """year publication_year published_year pub_year pubyear year_published year_of_publication py yr y1 dp da
        publication_date date_of_publication pub_date pubdate date published cover_date ey ea jahr année año ano""",
    "id": """id record_id paper_id article_id ut ut_(unique_wos_id) pmid pubmed_id eid key accession_number an pui
        covidence_# pmcid arxiv_id ref_id refid u2""",
    "authors": """authors author author_names author_full_names author(s) fau au a1 af cn
        authorships.author.display_name""",
    "journal": """journal source_title journal/book journal_name journal_title journaltitle publication_title jt jf t2
        jo ja j2 ta so venue primary_location.source.display_name secondary_title booktitle""",
}
_NAMES = {field: names.split() for field, names in FIELD_NAMES.items()}
KNOWN_NAMES = frozenset(name for names in _NAMES.values() for name in names)
CONTENT_NAMES = frozenset(_NAMES["title"] + _NAMES["abstract"] + _NAMES["text"])

_PLACEHOLDER = re.compile(
    r"\W*(?:no abstract(?: (?:is |was )?(?:available|provided|found))?(?: for this \w+)?"
    r"|abstract (?:is )?(?:not available|unavailable|not provided)|not available|n/?a|nan|null|none|abstract)?\W*",
    re.I,
)
_INLINE_TAGS = "a|b|i|u|em|strong|span|font|small|italic|bold|sc|scp|underline|ext-link|mi|mn|mo|mrow|math|mtext"
_OTHER_TAGS = "sup|sub|inf|p|br|div|h[1-6]|ul|ol|li|sec|title|abstract|abstracttext|list|list-item"
# Only known names, and attributes only with a value: "p<0.05 and x>3" and "a<b or c>d" are not tags.
_TAG = re.compile(
    rf"""<(?=[/a-z])(/?)(?:[a-z]+:)?(?:({_INLINE_TAGS})|({_OTHER_TAGS}))(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|\w+))*\s*/?>""",
    re.I,
)
_SCRIPT_TAGS = {"sup": SUP, "/sup": END_SUP, "sub": SUB, "/sub": END_SUB, "inf": SUB, "/inf": END_SUB}
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,30};)")
_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)")


def plain_text(text: str) -> str:
    """Return a field on one line, with its HTML tags and entities turned into text."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape("&" + entity[1]), text)
    if "<" in text and ">" in text:
        text = _TAG.sub(lambda tag: "" if tag[2] else _SCRIPT_TAGS.get(tag[1] + tag[3].lower(), " "), text)
    return settle(text)


def find_year(text: str) -> int | None:
    match = _YEAR.search(text)
    return int(match[1]) if match else None


def to_document(fields: Fields, place: str, clean: Callable[[str], str] = plain_text) -> Document | DamagedRecord:
    """`place` says where the record is, such as "line 7". `clean` turns a field's markup into text."""
    named = _names_in(tuple(fields))
    values = {field: [value for name in names for value in fields[name] if value] for field, names in named.items()}
    document = Document(record=_first(values["id"], str.strip).partition("\n")[0].removeprefix("#"))
    document.title = _first(values["title"], clean)
    document.journal = _first(values["journal"], clean)
    links = [link.partition("?")[0] for link in values["link"] if "doi.org/" in link]
    document.doi = _first(values["doi"] + links, find_doi)
    document.year = find_year(" ".join(values["year"]))
    for name in named["abstract"]:
        if not document.abstract:
            document.abstract = " ".join(filter(_is_real, map(clean, dict.fromkeys(fields[name]))))
    for name in named["authors"]:
        document.authors = document.authors or _authors(fields[name], clean)
    for name in named["text"]:
        if not document.blocks and _is_real(text := "\n\n".join(fields[name])):
            _add_full_text(document, text)
    if document.title or document.abstract or document.blocks:
        return document
    reason = f"The record at {place} has no title, abstract or text. Fill one in, or delete the record."
    return DamagedRecord(reason, document.record or "")


@lru_cache(maxsize=1024)
def _names_in(keys: tuple[str, ...]) -> dict[str, list[str]]:
    present = set(keys)
    if "ut" in present and "ty" not in present:
        present.discard("id")  # Web of Science keeps keywords under ID.
    return {field: [name for name in names if name in present] for field, names in _NAMES.items()}


def _first(values: list[str], clean: Callable[[str], str]) -> str:
    for value in values:
        if _is_real(text := clean(value)):
            return text
    return ""


def _is_real(text: str) -> bool:
    return len(text) > 60 or not _PLACEHOLDER.fullmatch(text)


def _authors(values: Sequence[str], clean: Callable[[str], str]) -> list[str]:
    names = [name.strip() for name in clean(";".join(values)).replace("|", ";").split(";")]
    if len(names) == 1:
        listed = names[0].split(", ")
        if all(re.search(r"\w [A-Z.-]+$", name[-40:]) for name in listed):
            names = listed
    return list(filter(None, names))


def _add_full_text(document: Document, text: str) -> None:
    from .plain import describe
    from .text import blocks_in

    document.blocks = blocks_in(text)
    describe(document)

"""The parts of a paper that are known by their headings."""

import re

from .document import Block, Heading, Paragraph, Table
from .paper import Paper

_NUMBER = r"(?:(?:\d+|[IVX]+)[.)]?\s*)?"
ABSTRACT_HEADING = re.compile(
    rf"{_NUMBER}(?:a ?b ?s ?t ?r ?a ?c ?t|summary|résumé|resumen|resumo|zusammenfassung|riassunto"
    r"|samenvatting|streszczenie|özet|abstrak|аннотация|анотація|резюме|摘 ?要|要 ?旨|抄 ?録|초록|요약)",
    re.I,
)
REFERENCES_HEADING = re.compile(
    rf"{_NUMBER}(?:references?(?: and notes| cited| list)?|notes and references|works cited|literature(?: cited)?"
    r"|cited literature|r[eé]f[eé]r[eê]nc(?:es|ias)(?: bibliogr[aá](?:ficas|phiques))?|riferimenti(?: bibliografici)?"
    r"|bibliogra(?:phy|phie|f[ií]a|fie)|literatur(?:a(?: citada)?|verzeichnis)?|quellenverzeichnis|literatuur"
    r"|referen(?:ties|ser|cer)|piśmiennictwo|kaynak(?:lar|ça)|daftar pustaka|tài liệu tham khảo|βιβλιογραφία"
    r"|(?:список (?:использованн\w+ |використан\w+ )?)?(?:л[иі]тератур[аыи]|источник(?:и|ов)|джерел)|библиография"
    r"|библиографический список|(?:参 ?考|參 ?考|引 ?用)? ?文 ?[献獻]|참고 ?문헌|المراجع|منابع)",
    re.I,
)
ABSTRACT_LABEL = re.compile(
    r"(?:(?:background|introduction|context|importance|rationale|purpose|aims?|objectives?|(?:study )?design"
    r"|settings?|participants|patients|subjects|materials?|methods?|methodology|interventions?|exposures?|measurements"
    r"|(?:main )?outcomes?(?: measures?)?|measures|(?:main |principal |key )?(?:results|findings)|discussion"
    r"|limitations|conclusions?|interpretation|significance|relevance|implications|funding|(?:trial )?registration)"
    r"(?:,? and | & | ?/ ?|, )?){1,4}",
    re.I,
)
"""The headings within a structured abstract."""
CAPTION = re.compile(r"(?:supplementary |extended data )?(?:table|fig(?:ure|\.)?|scheme|box) ?[A-Z]?\d+", re.I)

_CITES = re.compile(r"(?:1[6-9]|20)\d\d(?!\d)|https?://|\bin press\b|\bet al\b|^\[?\d+[.\]] ")
_CLOSING_LABEL = re.compile(r"conclusion|interpretation", re.I)
_AFTERWORD = re.compile(r"funding|registration|implications|significance|limitations", re.I)
_SUPPLEMENT_NAME = (
    r"(?:(?:electronic|online|web)(?:[- ]only)? )?(?:(?:supplement(?:ary|al)|supporting)(?: online)? "
    r"(?:materials?|information|appendi\w+|data|methods?|files?|figures?|tables?|text|notes?|content|results)\b"
    r"|(?:supplement|appendix)(?= ?\w?\d?$| ?\w?[:.]| to\b| for\b)|additional file\b)"
)
_SUPPLEMENT_LINE = re.compile(rf"(?:S\d+ )?{_SUPPLEMENT_NAME}(?!.*\b(?:available|found|see|contains)\b)", re.I)
_SUPPLEMENT_TITLE = re.compile(rf"^{_SUPPLEMENT_NAME}|[-–—:.(\[] ?{_SUPPLEMENT_NAME}.{{0,5}}$", re.I)
_FIRST_CAPTION = re.compile(r"^(Supplementa\w+ |e)?(?:Table|Fig(?:ure|\.)?) ?(S?)\d", re.M)
_LONGEST_ABSTRACT = 8_000
_USUAL_ABSTRACT = 2_000


def without_references(blocks: list[Block]) -> list[Block]:
    """Drop the reference list, and keep the tables, captions, prose and sections that follow."""
    kept: list[Block] = []
    listed: list[Block] | None = None
    for block in blocks:
        if isinstance(block, Heading):
            kept += _besides_references(listed or [])
            listed = [] if REFERENCES_HEADING.fullmatch(block.text.strip(" :.：【】")) else None
            if listed is not None:
                continue
        (kept if listed is None else listed).append(block)
    return kept + _besides_references(listed or [])


def _besides_references(blocks: list[Block]) -> list[Block]:
    citing = [index for index, block in enumerate(blocks) if not isinstance(block, Table) and _CITES.search(block.text)]
    last = citing[-1] if citing else len(blocks)
    return [
        block
        for index, block in enumerate(blocks)
        if isinstance(block, Table) or index > last or CAPTION.match(block.text) or _is_prose(block.text)
    ]


def _is_prose(text: str) -> bool:
    """A reference has a mark after every second or third word, and running text has far fewer."""
    return len(text) > 200 and sum(map(text.count, ".,;:(")) < 0.2 * text.count(" ")


def find_abstract(blocks: list[Block]) -> str:
    """Return the text under the first abstract heading, with its own subheadings, or "" if there is none."""
    chars_before = 0
    for index, block in enumerate(blocks):
        if isinstance(block, Paragraph):
            chars_before += len(block.text)
        elif isinstance(block, Heading) and ABSTRACT_HEADING.fullmatch(block.text.strip(" :.：【】")):
            is_conclusion = chars_before > _LONGEST_ABSTRACT and "summary" in block.text.lower()
            if not is_conclusion:
                return _bounded(_abstract_parts(blocks[index + 1 :]))
    return ""


def _abstract_parts(blocks: list[Block]) -> list[str]:
    parts: list[str] = []
    labels: list[str] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            parts.append(block.text)
        elif isinstance(block, Heading):
            label = block.text.strip(" :.：【】")
            if parts and not _continues(labels, label):
                break
            if not ABSTRACT_HEADING.fullmatch(label):
                labels.append(label.lower())
                parts.append(f"{label}:")
    return parts


def _continues(labels: list[str], label: str) -> bool:
    """Tell whether a heading is the next one of a structured abstract, and not the first of the body."""
    if not labels or not ABSTRACT_LABEL.fullmatch(label) or label.lower() in (*labels, "introduction", "background"):
        return False
    return not any(map(_CLOSING_LABEL.search, labels)) or bool(_AFTERWORD.search(label))


def _bounded(parts: list[str]) -> str:
    """Where no heading ends the abstract, take its first paragraphs and not the whole paper."""
    if sum(map(len, parts)) <= _LONGEST_ABSTRACT:
        return " ".join(parts)
    abstract = parts[0]
    for part in parts[1:]:
        if len(abstract) + len(part) > _USUAL_ABSTRACT and not abstract.endswith(":"):
            break
        abstract += f" {part}"
    return abstract if len(abstract) <= _LONGEST_ABSTRACT else ""


def is_supplement(paper: Paper) -> bool:
    """Tell a paper's supplement, which often bears its title and DOI, by how it opens or numbers its figures."""
    if _SUPPLEMENT_TITLE.search(paper.title):
        return True
    if paper.read != "full_text":
        return False
    top = paper.text[:_USUAL_ABSTRACT]
    if paper.abstract:  # Below an abstract, the words are a journal's link to the supplement.
        top = top.partition(paper.abstract[:20])[0]
    if any(map(_SUPPLEMENT_LINE.match, top.split("\n")[:15])):
        return True
    caption = None if paper.abstract else _FIRST_CAPTION.search(paper.text)
    return bool(caption and any(caption.groups()))

"""The paper's own DOI and year. A wrong DOI would merge two papers, so a doubtful one is left out."""

import re
from collections import Counter
from itertools import pairwise

from ..doi import find_doi

_OWN_LABEL = re.compile(r"citation:|\bcite (?:this|as)|to cite:|to link to this", re.I)
_DOI = re.compile(r"(?<!\d)10\.\d{4,9}/\S+(?:(?<=[./-]) [a-z]*[\d.-]+\w\S*)?")
"""A DOI, which may go on in the next line."""
_DOI_LABEL = re.compile(r"(?:\W|doi|https?|dx|org|digital object identifier)*$", re.I)
_ABOUT_ANOTHER = re.compile(
    r"\b(?:see|comment(?:ary)? (?:on|to)|(?:correction|erratum|corrigendum|addendum|reply|response) (?:to|for)"
    r"|refers? to|original (?:article|paper|version)|related|linked|companion|data|dataset|code|available|deposited"
    r"|supplement\w*|preprint of|based on|published (?:in|as)|retract\w+)\b",
    re.I,
)
_CITES = re.compile(r"(?:\[\d+\] |\^?\d+\.? ?)?(?:[A-Z][\w-]+,? [A-Z]{1,2}[.,] |[A-Z]\. ?[A-Z]).*(?:19|20)\d\d")
# Repositories of data and code, and the registry of funders
_NOT_A_PAPER = ("10.5061/", "10.5281/", "10.6084/", "10.17632/", "10.7910/", "10.13039/")
_PART_OF_PAPER = re.compile(r"\.[gts]\d{3}$")
_YEAR = r"(?<![\d./-])((?:19|20)\d\d)(?![\d–-]|\.\d)"
_DATED = [
    re.compile(rf"{cue}.{{0,{reach}}}?{_YEAR}", re.I)
    for cue, reach in (
        (r"(?:^|[|;/•.] |\d )(?:first )?published", 30),
        (r"(?:©|copyright|\bc(?= ?20))", 22),
        ("(?:arxiv:|posted )", 45),
    )
]
_ANY_YEAR = re.compile(_YEAR)
_ACCEPTED = re.compile(rf"accepted.{{0,25}}?{_YEAR}", re.I)
_VOLUME = re.compile(rf"{_YEAR}; ?\d")
_STAMP = re.compile("download|accessed|retrieved|printed", re.I)


def find_own_doi(properties: dict[str, str], furniture: list[str], first_page: list[str], last_page: list[str]) -> str:
    """Look in running heads, the file's properties, then the imprint. `first_page` must hold no reference list."""
    running = Counter(doi for text in furniture if (doi := _doi(text)))
    if running:
        return running.most_common(1)[0][0]
    for text in properties.values():
        if (match := _DOI.search(text)) and _stands_alone(text[: match.start()], "") and (stated := _doi(text)):
            return stated
    labelled, alone = set(), set()
    for before, text in zip(["", *first_page], first_page, strict=False):
        for match in _DOI.finditer(text):
            lead = text[max(0, match.start() - 600) : match.start()]
            if _OWN_LABEL.search(lead):
                labelled.add(_doi(match[0].replace(" ", "")))
            elif _stands_alone(lead, before):
                alone.add(_doi(match[0].replace(" ", "")))
    for text, after in pairwise(last_page):
        if text.lower().startswith("doi") and after.startswith("Cite this article as"):
            labelled.add(_doi(text))
    found = (labelled - {""}) or (alone - {""})
    shortest = min(found, key=len, default="")
    return shortest if all(doi.startswith(shortest + ".") for doi in found - {shortest}) else ""


def find_year(furniture: list[str], first_page: list[str]) -> int | None:
    heads = [text for text in furniture if not _STAMP.search(text)]
    searches = [
        (_DATED[0], first_page),
        (_ANY_YEAR, heads),
        *((p, first_page) for p in (*_DATED[1:], _VOLUME, _ACCEPTED)),
    ]
    for pattern, texts in searches:
        for text in texts:
            if match := pattern.search(text):
                return int(match[1])
    return None


def _doi(text: str) -> str:
    doi = find_doi(text)
    is_cut_off = doi.endswith(("/", "-")) or not any(map(str.isdigit, doi.partition("/")[2]))
    return "" if is_cut_off or doi.startswith(_NOT_A_PAPER) else _PART_OF_PAPER.sub("", doi)


def _stands_alone(lead: str, before: str) -> bool:
    """Whether a DOI is in an imprint, and neither in a sentence nor in a note that cites another work."""
    words = _DOI_LABEL.sub("", lead[-300:])
    context = words or (before[-200:] if len(before) < 200 or before.endswith(":") else "")
    is_sentence = len(re.findall(r"\b[a-z]{2,}\b", words)) > 3 or "et al" in words or lead.count("(") > lead.count(")")
    return not (is_sentence or _ABOUT_ANOTHER.search(context) or _CITES.match(context))

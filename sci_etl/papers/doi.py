"""DOIs, in the spellings that papers and databases use."""

import re
from urllib.parse import unquote

_DOI = re.compile(r"10\.\d{4,9}/[^\s\"]{1,300}")
_TIDY = re.compile(r"10\.\d{4,9}/[\w.-]{0,299}\w", re.A)
_URL_TAIL = re.compile(r"(?:/(?:full|abstract|e?pdf|fulltext)|/)?(?:\?\w+=.*|#[\w-]+)?$")
_DASH = re.compile("[‐‑–−]")


def find_doi(text: str) -> str:
    """Return the first DOI in `text` in lower case, without any URL or label, or "" if there is none."""
    if _TIDY.fullmatch(text):
        return text.lower()
    match = _DOI.search(unquote(text))
    if not match:
        return ""
    doi = _URL_TAIL.sub("", _DASH.sub("-", match[0])).rstrip(".,;:'")
    while doi[-1] in ")]>}" and sum(map(doi.count, ")]>}")) > sum(map(doi.count, "([<{")):
        doi = doi[:-1].rstrip(".,;:'")
    return doi.lower()

"""Which reader takes which file. A new format is a module in `readers/` and a row in `FORMATS`."""

import re
from typing import NamedTuple

from .document import UnreadableError


class Format(NamedTuple):
    reader: str
    suffixes: tuple[str, ...]
    is_export: bool = False
    mark: str = ""
    """A pattern in the start of a file that tells formats of one suffix apart. `\\n` starts any line."""


_WOS_TAB = r"\nPT\t(?:\w\w\t){3}"
_TABLE_HEADER = r'(?i)\A\s*+(?=[^\n]*\t)(?:[^\n]*\t)?"?(?:article |document )?title"?[\t\n]'

# Of the formats that share a suffix, the first whose mark is found wins.
FORMATS = (
    Format("pdf", (".pdf",)),
    Format("markdown", (".md", ".markdown", ".qmd", ".rmd")),
    Format("docx", (".docx",)),
    Format("html", (".html", ".htm", ".xhtml")),
    Format("latex", (".tex", ".tar", ".tgz", ".gz", ".zip")),
    Format("ris", (".ris",), True),
    Format("bibtex", (".bib", ".bibtex"), True),
    Format("medline", (".nbib", ".medline"), True),
    Format("delimited", (".csv", ".tsv", ".tab"), True),
    Format("xlsx", (".xlsx", ".xlsm"), True),
    Format("jsonl", (".jsonl", ".ndjson"), True),
    Format("pubmed_xml", (".xml",), True, r"<Pubmed(?:Book)?Article(?:Set)?[\s>]|<MedlineCitation"),
    Format("endnote_xml", (".xml",), True, r"<records[\s>/]"),
    Format("tei", (".xml", ".tei"), mark=r"<(?:\w+:)?(?:TEI|teiCorpus)[\s>.]"),
    Format("html", (".xml",), mark=r"<html[\s>]"),
    Format("jats", (".xml", ".nxml")),
    Format("medline", (".txt",), True, r"\nPMID- *\d"),
    Format("ris", (".txt",), True, r"\nTY {1,2}- ?[A-Za-z]"),
    Format("delimited", (".txt", ".ciw"), True, _WOS_TAB),
    Format("wos", (".txt",), True, r"\nPT [A-Z] *\n+[A-Z][A-Z\d] "),
    Format("wos", (".ciw", ".isi"), True),
    Format("bibtex", (".txt",), True, r"\n@[A-Za-z]+ ?\{[^\s,]*,\s*\w+\s*="),
    Format("delimited", (".txt",), True, _TABLE_HEADER),
    Format("text", (".txt", ".text")),
)
SUFFIXES = frozenset(suffix for known in FORMATS for suffix in known.suffixes)
EXPORT_SUFFIXES = frozenset(suffix for known in FORMATS if known.is_export for suffix in known.suffixes)
_START_BYTES = 2048


def format_of(path: str, suffix: str) -> Format:
    """Return the format of a file, by its suffix and, where formats share that, by its start."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        # The marks are ASCII, so any encoding shows them once its byte-order mark and zero bytes are gone.
        start = "\n" + file.read(_START_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    start = start.replace("\r", "\n")
    for known in FORMATS:
        if suffix in known.suffixes and re.search(known.mark, start):
            return known
    raise UnreadableError("This is not a format that sci-etl reads. Save it as PDF, DOCX, text, RIS or CSV.")

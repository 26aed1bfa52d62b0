"""MEDLINE, which PubMed saves as .nbib or .txt."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..document import DamagedRecord, Document
from .tagged import read_tagged

_TAG = re.compile(r"(?=[A-Z ]{4}-(?: |$)|PMID)([A-Z]{2,4}) *-")


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    return read_tagged(path, _TAG, "pmid")

"""RIS, the export that nearly every database and reference manager offers."""

import re
from collections.abc import Iterator
from pathlib import Path

from sci_etl.decoding import text_blocks

from ..document import DamagedRecord, Document
from .tagged import read_tagged

_STANDARD = re.compile(r"\s*([A-Z][A-Z0-9])(?:[ \xa0]{2}[-–]|(?<=TY) - |(?<=ER)[\s-]*$)")
_LOOSE = re.compile(r"\s*(?!ER\s*-\s*\S)([A-Z][A-Z0-9])\s*[-–](?:\s|$)", re.I)


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    # Where the tags are spaced as the standard says, a line such as "UK - based" is text.
    is_standard = any(re.search(r"(?:^|[\n\ufeff])T[I1]  - ", block) for block in text_blocks(path))
    return read_tagged(path, _STANDARD if is_standard else _LOOSE, "ty")

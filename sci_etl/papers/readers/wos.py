"""Web of Science's plain text export."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..document import DamagedRecord, Document
from .tagged import read_tagged

_TAG = re.compile(r"([A-Z][A-Z0-9])(?: |$)")


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    return read_tagged(path, _TAG, "pt", listed=("au", "af"))

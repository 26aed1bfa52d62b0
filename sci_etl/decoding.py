"""Bytes to text, for every file that people save."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding

# Among more encodings than these, a guess turns the few "µ" and "°" of a Western file into other letters.
_UNICODE, _WESTERN = ["utf_8", "utf_16", "utf_32"], "cp1252"
_BLOCK = 2**18


def decode(data: bytes, code_page: str = _WESTERN) -> str:
    """Return the text of a file that was saved as UTF-8, UTF-16 or in `code_page`."""
    return data.decode(_encoding(data, code_page), "replace").removeprefix("\ufeff")


def declared_code_page(markup: bytes) -> str:
    """Return the code page that the start of an XML or HTML file names."""
    named = any_specified_encoding(markup) if markup.lstrip().startswith(b"<") else None
    return _WESTERN if not named or named.startswith(("utf", "ascii", "latin_1")) else named


def text_blocks(path: Path) -> Iterator[str]:
    """Yield the text of a file of any size, many whole lines at a time, each line ending in a bare newline."""
    with path.open("rb") as start:
        head = start.read(200)
    encoding, code_page = _encoding(head[:4], _WESTERN), declared_code_page(head)
    # Latin-1 finds the line ends of a one-byte or UTF-8 file, and gives its bytes back unchanged.
    is_wide = encoding in ("utf_16", "utf_32")
    with path.open(encoding=encoding if is_wide else "latin-1", errors="replace") as file:
        while block := file.read(_BLOCK) + file.readline():
            yield block if is_wide else decode(block.encode("latin-1"), code_page)


def text_lines(path: Path) -> Iterator[str]:
    for block in text_blocks(path):
        yield from block.removesuffix("\n").split("\n")


def _encoding(data: bytes, code_page: str) -> str:
    # The smallest sample keeps the choice to validity: valid UTF-8 is UTF-8, however odd its text looks.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=[*_UNICODE, code_page], preemptive_behaviour=False
    ).best()
    return match.encoding if match else "utf_8"

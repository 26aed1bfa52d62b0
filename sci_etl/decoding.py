"""Bytes to text, for every file that people save."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

# Among more encodings than these, a guess turns the few "µ" and "°" of a Western file into other letters.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_BLOCK = 2**18


def decode(data: bytes) -> str:
    """Return the text of a file that was saved as UTF-8, UTF-16 or Windows-1252."""
    return data.decode(_encoding(data), "replace").removeprefix("\ufeff")


def text_blocks(path: Path) -> Iterator[str]:
    """Yield the text of a file of any size, many whole lines at a time, each line ending in a bare newline."""
    with path.open("rb") as start:
        encoding = _encoding(start.read(4))
    # Latin-1 finds the line ends of a one-byte or UTF-8 file, and gives its bytes back unchanged.
    is_wide = encoding in ("utf_16", "utf_32")
    with path.open(encoding=encoding if is_wide else "latin-1", errors="replace") as file:
        while block := file.read(_BLOCK) + file.readline():
            yield block if is_wide else decode(block.encode("latin-1"))


def text_lines(path: Path) -> Iterator[str]:
    for block in text_blocks(path):
        yield from block.removesuffix("\n").split("\n")


def _encoding(data: bytes) -> str:
    # The smallest sample keeps the choice to validity: valid UTF-8 is UTF-8, however odd its text looks.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return match.encoding if match else "utf_8"

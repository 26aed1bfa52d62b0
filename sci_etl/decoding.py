"""Bytes to text, for every file that people save."""

import chardet


def decode(data: bytes) -> str:
    """Return the text of a file, whatever encoding it was saved in."""
    return data.decode(chardet.detect(data, max_bytes=len(data) or 1)["encoding"] or "utf-8", errors="replace")

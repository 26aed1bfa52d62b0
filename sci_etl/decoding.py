"""Bytes to text, for every file that people save."""

from charset_normalizer import from_bytes

# Among more encodings than these, a guess turns the few "µ" and "°" of a Western file into other letters.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    """Return the text of a file that was saved as UTF-8, UTF-16 or Windows-1252."""
    # The smallest sample keeps the choice to validity: valid UTF-8 is UTF-8, however odd its text looks.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return data.decode(match.encoding if match else "utf_8", "replace").removeprefix("\ufeff")

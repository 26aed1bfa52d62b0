"""Telling whether a file, the readers or the installed libraries have changed."""

import os
import sys
import time
from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest, xxh3_128

_BLOCK = 2**16
_SECOND = 10**9


def content_digest(path: str | Path) -> str:
    digest = xxh3_128()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (making a Path costs as much as the digest)
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def part_digest(path: Path) -> str:
    """Return the digest of a file that a paper refers to, or "" if it is not there."""
    try:
        return content_digest(path) if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def signature(status: os.stat_result) -> list[int]:
    """Return what any write to a file changes. No program can set the change time back."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino % 2**64]


def signature_is_proof(status: os.stat_result) -> bool:
    """Tell whether a later write is sure to change the signature.

    It is not on Windows, where ctime is the time of creation, nor within the same tick of the file system's clock.
    """
    tick = _SECOND // 20 if status.st_ctime_ns % (_SECOND // 100) else 2 * _SECOND
    return os.name != "nt" and time.time_ns() - status.st_ctime_ns > tick


@cache
def code_version() -> str:
    """Return a digest of all the code that turns a file into text."""
    package = Path(__file__).parent
    modules = [str(package.parent / name) for name in ("decoding.py", "tabular.py")]
    for folder in (package, package / "pdf", package / "readers"):
        modules += sorted(entry.path for entry in os.scandir(folder) if entry.name.endswith(".py"))
    return xxh3_64_hexdigest("".join(map(content_digest, modules)).encode())


def environment() -> str:
    """Return a digest that changes whenever a library is installed or removed."""
    folders = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
    stamps = [(str(folder), folder.stat().st_mtime_ns) for folder in folders if folder.is_dir()]
    return xxh3_64_hexdigest(ascii([stamps, os.environ.get("PYTHONPATH")]).encode())


def path_to_text(path: str) -> str:
    """Spell a path so that JSON can hold it, even if its bytes are in no encoding."""
    return path if path.isascii() else os.fsencode(path).decode("latin-1")


def text_to_path(text: str) -> str:
    return os.fsdecode(text.encode("latin-1"))

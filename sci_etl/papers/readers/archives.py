"""Files out of a zip, tar or gzip archive, in memory and within the limit on unpacked size."""

import gzip
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from pathlib import Path

from ..document import UnreadableError
from ..limits import MAX_MARKUP_BYTES, MAX_TEXT_CHARS, MAX_UNPACKED_BYTES

# zipfile raises RuntimeError for a password or an unknown method.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def unpack(path: Path, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """Return the files with these suffixes by their paths. A lone gzipped file is named after the archive."""
    with path.open("rb") as file:
        signature = file.read(2)
    try:
        if signature == b"PK":
            return _from_zip(path, suffixes)
        if signature == b"\x1f\x8b" and not tarfile.is_tarfile(path):
            with gzip.open(path) as packed:
                return {path.stem: packed.read(MAX_TEXT_CHARS + 1)}
        return _from_tar(path, suffixes)
    except _DAMAGE as error:
        raise UnreadableError(
            "The file is damaged, has a password, or is not what its name says. Download or save it again."
        ) from error


def _is_wanted(name: str, suffixes: tuple[str, ...]) -> bool:
    return posixpath.splitext(name)[1].lower() in suffixes and not posixpath.basename(name).startswith(".")


def _check(size: int, wanted_size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"The file unpacks to over {MAX_UNPACKED_BYTES >> 20:,} MB. Use the paper's PDF.")
    if wanted_size > MAX_MARKUP_BYTES:
        raise UnreadableError(f"The file's text unpacks to over {MAX_MARKUP_BYTES >> 20:,} MB. Use the paper's PDF.")


def _from_zip(path: Path, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    files = {}
    with zipfile.ZipFile(path) as archive:
        wanted = [member for member in archive.infolist() if _is_wanted(member.filename, suffixes)]
        _check(sum(member.file_size for member in archive.infolist()), sum(member.file_size for member in wanted))
        for member in wanted:
            # Asking for the stated size keeps a member that understates it from being unpacked whole.
            with archive.open(member) as file:
                files[posixpath.normpath(member.filename)] = file.read(member.file_size)
    return files


def _from_tar(path: Path, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    files = {}
    size = wanted_size = 0
    with tarfile.open(path) as archive:
        for member in archive:
            size += member.size + tarfile.BLOCKSIZE
            is_wanted = member.isfile() and _is_wanted(member.name, suffixes)
            wanted_size += member.size if is_wanted else 0
            _check(size, wanted_size)
            if is_wanted and (file := archive.extractfile(member)):
                files[posixpath.normpath(member.name)] = file.read()
    return files

"""Running a file's reader and writing what it gives. This is the work of a worker process."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from .assembly import assemble
from .digests import environment, part_digest, path_to_text
from .document import DamagedRecord, Document, UnreadableError
from .formats import Format
from .progress import tick
from .sections import is_supplement
from .sentences import clean
from .stored import Listing, Writer

_RECORD_ID_CHARS = 200


def parse(path: Path, known: Format, output: BinaryIO) -> Listing:
    """Write the stored form of a file.

    A fault of the file is written too. A passing fault raises `UnreadableError`, and one of `output` raises `OSError`.
    """
    writer = Writer(output)
    parts: dict[str, str] = {}
    fell_short = False
    for item in _read(path, known):
        tick()
        if isinstance(item, str):
            writer.failure(None, clean(item))
            fell_short = True
        elif isinstance(item, DamagedRecord):
            writer.failure(clean(item.record)[:_RECORD_ID_CHARS], clean(item.reason))
        else:
            _write(item, writer)
            parts |= {path_to_text(os.path.relpath(part, path.parent)): part_digest(part) for part in item.parts}
            fell_short = fell_short or bool(item.note)
    return writer.finish(parts, environment() if fell_short else "")


def _write(document: Document, writer: Writer) -> None:
    document.record = document.record and clean(document.record)[:_RECORD_ID_CHARS]
    document.authors = [clean(author) for author in document.authors]
    document.journal = clean(document.journal)
    try:
        paper = assemble(document)
    except UnreadableError as error:
        writer.failure(document.record, str(error))
    else:
        writer.paper(paper, document, is_supplement=is_supplement(paper))


def _read(path: Path, known: Format) -> Iterator[Document | DamagedRecord | str]:
    """Yield what the reader gives and, if it stops early or gives nothing, the reason."""
    try:
        items = import_module(f"{__package__}.readers.{known.reader}").read(path)
        first = next(items, None)
        yield first or "The file holds no paper or record. Download or export it again."
        yield from items
    except UnreadableError as error:
        yield str(error)
    except ImportError as error:
        raise UnreadableError(f"A library for this format is missing ({error}). Install sci-etl again.") from error
    except MemoryError as error:
        raise UnreadableError("There was not enough memory to read it. Close other programs, or split it.") from error
    except Exception as error:  # Libraries raise anything at all on a damaged file, and it must cost only that file.
        if isinstance(error, OSError) and error.errno:
            raise UnreadableError(f"Reading it failed ({error.strerror}). Check the file and its disk.") from error
        yield f"The file seems damaged ({type(error).__name__}: {str(error)[:200]}). Download or save it again."

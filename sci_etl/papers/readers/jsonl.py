"""JSON Lines, with one record a line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sci_etl.decoding import text_blocks, text_lines
from sci_etl.tabular import column_key

from ..document import DamagedRecord, Document, UnreadableError
from .records import CONTENT_NAMES, KNOWN_NAMES, to_document

_NO_RECORD = re.compile(r"\s*+(?:#|//|```|[\[\]]?\s*$)")


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    keys: dict[str, str] = {}
    # Until one record has a key that we know, the fault may be the whole file's.
    held: list[Document | DamagedRecord] = []
    is_export = False
    for line, record in _values(path):
        if isinstance(record, dict):
            keys.update((key, column_key(key)) for key in record if key not in keys)
            fields = {keys[key]: _strings(value) for key, value in record.items() if keys[key] in KNOWN_NAMES}
            if isinstance(index := record.get("abstract_inverted_index"), dict):
                fields["abstract"] = fields.get("abstract") or [_uninverted(index)]
            is_export = is_export or not CONTENT_NAMES.isdisjoint(fields)
            held.append(to_document(fields, f"line {line}"))
        else:
            held.append(DamagedRecord(f"The record at line {line} is not a whole JSON object. Mend or delete it."))
        if is_export:
            yield from held
            held.clear()
    if keys and not is_export:
        found = ", ".join(list(keys)[:60])
        raise UnreadableError(f"No record has a title, abstract or text. The keys are: {found}. Rename one of them.")
    if not is_export:
        raise UnreadableError("No line of the file is a JSON object. Save it as JSON Lines, with one record a line.")


def _values(path: Path) -> Iterator[tuple[int, object]]:
    """Yield each line's JSON, or None for a broken line. An array, or a record set over many lines, is taken too."""
    first = next(filter(str.strip, text_lines(path)), "").lstrip()
    if first.startswith(("[", "{")) and not _load(first) and (whole := _load("".join(text_blocks(path)))):
        lines: Iterable[tuple[int, object]] = [(1, whole)]
    else:
        lines = ((n, _load(line)) for n, line in enumerate(text_lines(path), 1) if not _NO_RECORD.match(line))
    for number, value in lines:
        for record in value if isinstance(value, list) else [value]:
            yield number, record


def _load(text: str) -> object:
    # Unlike orjson, this takes the NaN and the lone surrogates that Python scripts write.
    try:
        return json.loads(text.strip("\ufeff, \t"), strict=False)
    except (ValueError, RecursionError):
        return None


def _uninverted(index: dict[str, object]) -> str:
    """OpenAlex gives an abstract as the places at which each word stands."""
    listed = ((word, places) for word, places in index.items() if isinstance(places, list))
    words = {place: word for word, places in listed for place in places if isinstance(place, int)}
    return " ".join(words[place] for place in sorted(words))


def _strings(value: object, depth: int = 0) -> list[str]:
    """Return the text in a value: a list of paragraphs, an author's parts, or an abstract's sections."""
    if isinstance(value, list) and depth < 5:
        return [text for item in value for text in _strings(item, depth + 1)]
    if isinstance(value, dict) and depth < 5:
        main = next((value[key] for key in ("name", "display_name") if key in value), list(value.values()))
        return [" ".join(_strings(main, depth + 1))]
    if isinstance(value, float) and value.is_integer():
        return [str(int(value))]
    return [str(value)] if isinstance(value, str | int) and not isinstance(value, bool) else []

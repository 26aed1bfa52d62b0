"""Exports that put a tag at the start of a line: RIS, MEDLINE and Web of Science."""

import re
from collections.abc import Iterator
from pathlib import Path

from sci_etl.decoding import text_lines

from ..document import DamagedRecord, Document, UnreadableError
from .records import to_document

_COUNTER = re.compile(r"<?\d+[.:>]?|record #?\d+.*|(?:provider|content|database|link to [^:]*): .*", re.I)
_FILE_TAGS = {"fn", "vr", "ef"}


def read_tagged(
    path: Path, tag_line: re.Pattern[str], first_tag: str, listed: tuple[str, ...] = ()
) -> Iterator[Document | DamagedRecord]:
    """`tag_line` matches a tag, as its first group, up to its value.

    Other lines continue the value above, or are further values if the tag is `listed`.
    """
    found = False
    for line, fields in _records(path, tag_line, first_tag):
        found = True
        for tag in listed:
            fields[tag] = "\n".join(fields.get(tag, ())).split("\n")
        if len(fields.get("ti") or fields.get("t1", ())) > 1 and len(fields.get("py") or fields.get("dp", ())) > 1:
            yield DamagedRecord(
                f"Two records run together from line {line}. Start the second with its {first_tag.upper()} line."
            )
        else:
            yield to_document(fields, f"line {line}")
    if not found:
        raise UnreadableError(f"The file has no records: no line starts with {first_tag.upper()}. Export it again.")


def _records(path: Path, tag_line: re.Pattern[str], first_tag: str) -> Iterator[tuple[int, dict[str, list[str]]]]:
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    more: list[str] = []
    start = 0
    for number, line in enumerate(text_lines(path), 1):
        line = line.lstrip("\ufeff")  # Where exports were joined
        match = tag_line.match(line)
        if not match:
            more.append(line)
            continue
        tag = match[1].lower()
        value = line[match.end() :].strip()
        opens_next = tag == first_tag and (first_tag in fields or "ti" in fields)
        if more:
            if fields:
                values[-1] = "\n".join([values[-1], *(_without_strays(more) if opens_next else more)]).strip()
            more = []
        if fields and (opens_next or tag == "er"):
            yield start, fields
            fields = {}
        if tag != "er" and tag not in _FILE_TAGS:
            start = start if fields else number
            values = fields.setdefault(tag, [])
            values.append(value)
    if fields:
        values[-1] = "\n".join([values[-1], *_without_strays(more)]).strip()
        yield start, fields


def _without_strays(lines: list[str]) -> list[str]:
    """With no end tag, tell the rest of a record's last value from what stands between two records."""
    kept: list[str] = []
    for paragraph_number, paragraph in enumerate(re.split(r"\n[ \t]*\n", "\n".join(["", *lines]))):
        own = [line for line in paragraph.split("\n") if line.startswith("  ") or not _COUNTER.fullmatch(line.strip())]
        text = " ".join(own).rstrip()
        if not paragraph_number or text.startswith("  ") or (len(text.split()) > 3 and text.endswith((".", ")"))):
            kept += own
    return kept

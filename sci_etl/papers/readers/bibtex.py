"""BibTeX and BibLaTeX. Each entry is read alone, so that an unclosed brace costs no other."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..document import DamagedRecord, Document, UnreadableError
from .pieces import pieces
from .records import KNOWN_NAMES, plain_text, to_document

_START = re.compile(r"@[ \t]*(\w++)\s*+[{(]")
_KEY = re.compile(r"\s*+([^,={}\n]*+)\s*+(?=[,}])")
_GAP = r"(?:[\s,]++|%[^\n]*+)*+"
# Scopus writes names such as "funding_text 1", and Web of Science "Unique-ID".
_NAME = re.compile(_GAP + r"""([^\s=,{}"][^=,{}"\n]{0,60}+)\s*+=\s*+""")
_END = re.compile(_GAP + r"[})]")
_SIMPLE = re.compile(r"""(?:\{([^{}]*+)(?<!\\)\}|([^\s,#{}"()]++))""")
_JOIN = re.compile(r"\s*+#\s*+")
_MARK = re.compile(r'\\.|[{}"]', re.S)
_LOST_FIELD = re.compile(r'^[ \t]*[\w-]+[ \t]*=[ \t]*[{"]|\A[^\n%]*\}', re.M)
_FORMULA = re.compile(
    r"(?<!\\)(\$(?:[^$\s]{1,20}(?<![-–/])|(?=[^$]{0,200}[\\^_=])(?![\d,.]+ [a-z])[^$]{1,200})\$(?!\d))"
)
# In BibTeX these are not the id and the full text.
_FIELDS = KNOWN_NAMES - {"id", "key", "text", "content"}


class _MalformedError(Exception):
    pass


def read(path: Path) -> Iterator[Document | DamagedRecord]:
    entries = pieces(path, _starts)
    strings: dict[str, str] = {}
    next_line = 1 + next(entries).count("\n")
    found = False
    for piece in entries:
        line, next_line = next_line, next_line + piece.count("\n")
        start = _START.match(piece)
        assert start
        entry = piece[start.end() :]
        kind = start[1].lower()
        if kind not in ("comment", "preamble", "string"):
            found = True
            yield _record(entry, line, strings)
        elif kind == "string" and (name := _NAME.match(entry)):
            try:
                strings[name[1].strip().lower()] = _value(entry, name.end(), strings)[0]
            except _MalformedError:
                yield DamagedRecord(f"The @string at line {line} is not closed. Mend it.")
    if not found:
        raise UnreadableError("The file has no BibTeX entries, such as @article{...}. Export it again.")


def _starts(text: str) -> Iterator[int]:
    """An entry starts a line or follows another. Elsewhere, an @ is text or is commented out."""
    for start in _START.finditer(text):
        if text[max(start.start() - 80, 0) : start.start()].rstrip(" \t\ufeff,")[-1:] in ("", "\n", "}"):
            yield start.start()


def _record(entry: str, line: int, strings: dict[str, str]) -> Document | DamagedRecord:
    key = _KEY.match(entry)
    record, place = (key[1].strip(), key.end()) if key else ("", 0)
    fields = {"id": [record]}
    try:
        while name := _NAME.match(entry, place):
            value, place = _value(entry, name.end(), strings)
            if (field := name[1].strip().lower()) in _FIELDS:
                fields.setdefault(field, []).append(value)
        end = _END.match(entry, place)
        if not end or _LOST_FIELD.search(entry[end.end() :]):
            raise _MalformedError
    except _MalformedError:
        reason = f"The BibTeX entry at line {line} is malformed. Check its braces, quotes and commas."
        return DamagedRecord(reason, record)
    fields["author"] = [name for value in fields.get("author", ()) for name in re.split(r"\sand\s", value)]
    for field in ("doi", "url"):
        fields[field] = [re.sub(r"[\\{}]", "", value) for value in fields.get(field, ())]
    return to_document(fields, f"line {line}", _plain)


def _value(entry: str, place: int, strings: dict[str, str]) -> tuple[str, int]:
    """Return the value that starts at `place`, and where it ends."""
    parts = []
    while True:
        if simple := _SIMPLE.match(entry, place):
            parts.append(strings.get(simple[2].lower(), simple[2])[:10_000] if simple[2] else simple[1])
            place = simple.end()
        else:
            end = _closing(entry, place)
            parts.append(entry[place + 1 : end])
            place = end + 1
        if not (join := _JOIN.match(entry, place)):
            return "".join(parts), place
        place = join.end()


def _closing(entry: str, start: int) -> int:
    closer = {"{": "}", '"': '"'}.get(entry[start : start + 1])
    depth = 0
    for mark in _MARK.finditer(entry, start + 1):
        if not depth and mark[0] == closer:
            return mark.start()
        depth += (mark[0] == "{") - (mark[0] == "}")
    raise _MalformedError


def _plain(value: str) -> str:
    """Databases write %, & and $ as they are, so only a value with commands or formulas is taken as LaTeX."""
    if "\\" not in value and "$" not in value:
        return plain_text(value.replace("{", "").replace("}", "").replace("---", "—").replace("--", "–"))
    from .tex import tex_to_text

    parts = _FORMULA.split(value)
    parts[::2] = [re.sub(r"(?<!\\)\$", r"\\$", part) for part in parts[::2]]
    source = re.sub(r"(?<!\\)[%&]", r"\\\g<0>", "".join(parts))
    return plain_text(tex_to_text(re.sub(r"(?<=[ (])~(?=\d)", r"{\\sim}", source)))

"""Plain text: one paragraph a line, or wrapped by hand."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sci_etl.decoding import decode

from ..document import PAGE_BREAK, Block, Document, Heading, Paragraph, Table, UnreadableError
from ..limits import MAX_TEXT_CHARS, TOO_MUCH_TEXT
from ..sections import CAPTION
from .plain import KNOWN_HEADING, RUN_IN, describe

_HEADING_CHARS = 90
_WIDEST_WRAP = 160
_MOST_BYTES_A_CHAR = 4
_WIDEST_ROW = 400
_LONGEST_PARAGRAPH = 10_000
_NUMBERED = re.compile(r"(?:\d\d?(?:\.\d\d?)*\.?|[IVX]+\.|#+) +[^\Wa-z\d]")
_ITEM = re.compile(r"[-*•] |\[\d+\] |\d{1,3}[.)] [A-Z]|(?i:doi|year|published|title|authors?) ?:")
_RULE = re.compile(r"[-=_*~+|: ]{3,}")
_CELL_GAP = re.compile(r"\t| ?\| ?| {3,}")
_BROKEN_WORD = re.compile(r"-\n(?<=\w-\n)(?!and |or )")
_JUNK = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ufffd]")


def read(path: Path) -> Iterator[Document]:
    text = read_text(path).rstrip()
    pages = text.split(PAGE_BREAK) if PAGE_BREAK in text else [text]
    blocks: list[Block] = []
    for number, page in enumerate(pages, 1):
        found = blocks_in(page)
        if len(pages) > 1:
            for block in found:
                block.page = number
            if blocks and found and _runs_on(blocks[-1], found[0], number):
                del found[0]
        blocks += found
    yield describe(Document(blocks=blocks))


def read_text(path: Path) -> str:
    """Return the text of a file. Raises `UnreadableError` if it holds something else."""
    with path.open("rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > _MOST_BYTES_A_CHAR * MAX_TEXT_CHARS:
            raise UnreadableError(TOO_MUCH_TEXT)
        data = file.read()
    text = decode(data)
    start = text[:400].strip("\0")
    if data.startswith((b"%PDF-", b"PK\3\4", b"{\\rtf")) or len(_JUNK.findall(start)) > 5 + len(start) // 20:
        raise UnreadableError("This is not a text file. Give it the suffix of its real format, or save it as text.")
    if len(text) > MAX_TEXT_CHARS:
        raise UnreadableError(TOO_MUCH_TEXT)
    return text.replace("\0", "") if "\0" in text else text


def _runs_on(last: Block, first: Block, page: int) -> bool:
    """Join a paragraph that a page break divided."""
    if not (isinstance(last, Paragraph) and isinstance(first, Paragraph) and last.page):
        return False
    if not first.text[0].islower() or len(last.text) > _LONGEST_PARAGRAPH:
        return False
    last.text += PAGE_BREAK * (page - last.page - last.text.count(PAGE_BREAK)) + first.text
    return True


def blocks_in(text: str) -> list[Block]:
    lines = [*map(str.strip, text.splitlines()), ""]
    full = _full_line(lines)
    blocks: list[Block] = []
    run: list[str] = []
    previous = ""
    rows_end = 0
    for index, line in enumerate(lines):
        if index < rows_end:
            continue
        if run and not (line and _continues(previous, line, full)):
            blocks.append(Paragraph(_joined(run)))
            run = []
        if run:
            run.append(line)
        elif not line or _RULE.fullmatch(line):
            pass
        elif len(line) >= _WIDEST_ROW:
            run = [line]
        elif rows := _rows(lines, index):
            blocks.append(_table(rows, blocks))
            rows_end = index + len(rows)
        elif len(line) < _HEADING_CHARS and _is_heading(line, previous, lines[index + 1], full):
            blocks.append(Heading(line.lstrip("# ")))
        else:
            run = [line]
        previous = line
    return blocks


def _full_line(lines: list[str]) -> float:
    """Return the length from which a line was broken to fit the margin, and not to end a paragraph."""
    lengths = sorted(map(len, filter(None, lines)))
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    if not 30 < width < _WIDEST_WRAP:
        return float("inf")
    # Lines that were wrapped often stop in the middle of a sentence.
    long = [line for line in lines[:100] if len(line) >= 0.75 * width]
    return 0.75 * width if 3 * sum(line[-1] not in ".?!" for line in long) > len(long) else float("inf")


def _continues(previous: str, line: str, full: float) -> bool:
    if line[0].islower() and previous[-1] not in ".?!" and len(line) > 20 and ":" not in line:
        return True
    if RUN_IN.match(line) or _ITEM.match(line) or _RULE.fullmatch(line) or "\t" in line or " | " in line:
        return False
    if len(line) < full and (KNOWN_HEADING.fullmatch(line) or _NUMBERED.match(line)) and line[-1] != ".":
        return line[0].islower() and previous[-1] not in ".?!"
    return len(previous) >= full or (line[0].islower() and previous[-1] not in ".?!")


def _joined(run: list[str]) -> str:
    # A hyphen at a line's end stays, since it may be the word's own.
    return run[0] if len(run) == 1 else _BROKEN_WORD.sub("-", "\n".join(run)).replace("\n", " ")


def _is_heading(line: str, previous: str, following: str, full: float) -> bool:
    if KNOWN_HEADING.fullmatch(line) or (following[:3] in ("===", "---") and _RULE.fullmatch(following)):
        return True
    if line[-1] in ".,;" or ":" in line or "=" in line or following[:1].islower() or CAPTION.match(line):
        return False
    if following and len(line) >= full:
        return False
    if _NUMBERED.match(line):
        return not _NUMBERED.match(following) and "," not in line and ". " not in line[6:]
    is_wordy = line[0].isupper() and line.count(" ") < 8 and ". " not in line and not any(map(str.isdigit, line))
    return is_wordy and not previous and (line.isupper() or not following)


def _rows(lines: list[str], start: int) -> list[str]:
    """Return the lines of the table that starts here: two or more in a row with tabs, bars or gaps between cells."""
    end = start
    while len(line := lines[end]) < _WIDEST_ROW and (_has_cells(line) or (end > start and _RULE.fullmatch(line))):
        end += 1
    return lines[start:end] if end - start > 1 else []


def _has_cells(line: str) -> bool:
    return "\t" in line or "|" in line or "   " in line


def _table(lines: list[str], before: list[Block]) -> Table:
    """Make a table, taking its caption from the blocks `before` it."""
    rows = [" | ".join(_CELL_GAP.split(line.strip("| "))) for line in lines if not _RULE.fullmatch(line)]
    caption = ""
    if before and isinstance(last := before[-1], Paragraph) and CAPTION.match(last.text):
        caption = last.text
        before.pop()
    return Table(caption, rows[:1], rows[1:])

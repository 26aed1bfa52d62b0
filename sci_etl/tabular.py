"""Tables as people save them: CSV with any usual separator, or an Excel workbook."""

import csv
import io
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

from sci_etl.decoding import text_lines
from sci_etl.errors import SciEtlError
from sci_etl.papers.limits import MAX_UNPACKED_BYTES

# The tab wins a tie, so that the commas in a table of one column stay text.
_SEPARATORS = "\t,;|"
_HEADER_SEARCH_ROWS = 50
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml", re.I)
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c [^<>]*?\br=.([A-Z]{1,3})(\d{1,7})[^<>]*+(?<!/)>")
_MOST_EMPTY_CELLS = 10_000_000


class TableError(SciEtlError):
    """A file is not a table that we can use. The message does not name the file."""


class UnknownColumnsError(TableError):
    """No row is a header that we know. The message lists the columns found; the caller knows which it wants."""


@dataclass(slots=True)
class TableRow:
    """`cells` has every named column, keyed by `column_key`, with its text trimmed. Don't trust it with a `problem`."""

    line: int
    cells: dict[str, str]
    problem: str = ""
    sheet: str = ""


@dataclass(slots=True)
class _Header:
    line: int
    names: list[str]
    known: int

    def rank(self) -> tuple[int, int, int]:
        return self.known, sum(map(bool, self.names)), -self.line


def column_key(name: str) -> str:
    """Return a column's name in one spelling: `Publication Year` gives `publication_year`."""
    return re.sub(r"[\s_-]+", "_", name.replace("\ufeff", "").strip().lower())


def read_table(path: Path, is_known: Callable[[str], bool]) -> Iterator[TableRow]:
    """Yield the rows below the header, which is the row with the most column keys that pass `is_known`.

    Of a workbook, each visible sheet with such a header is read. Raises `TableError` when no column is known.
    """
    with path.open("rb") as file:
        is_workbook = file.read(4) in _WORKBOOK_SIGNATURES
    yield from _read_workbook(path, is_known) if is_workbook else _read_text(path, is_known)


def _best_header(rows: Iterable[tuple[int, list[str]]], is_known: Callable[[str], bool]) -> _Header:
    headers = [
        _Header(line, cells, sum(map(is_known, {column_key(cell) for cell in cells if 0 < len(cell) < 200})))
        for line, cells in rows
    ]
    return max(headers, key=_Header.rank, default=_Header(0, [], 0))


def _refusal(header: _Header) -> TableError:
    found = ", ".join(" ".join(name.split())[:40] for name in header.names[:60] if name.strip())
    if not found:
        return TableError("The table is empty. Save or export it again.")
    return UnknownColumnsError(f"The table has no column that sci-etl knows. Its columns are: {found}.")


def _keyed(header: _Header, rows: Iterable[tuple[int, list[str], str]], sheet: str = "") -> Iterator[TableRow]:
    columns = [(column_key(name), place) for place, name in enumerate(header.names) if name.strip()]
    width = len(header.names)
    for line, cells, problem in rows:
        # The header comes again where exports were joined.
        if not problem and (not any(map(str.strip, cells)) or _repeats(header, cells)):
            continue
        if not problem and any(map(str.strip, cells[width:])):
            problem = f"it has {len(cells)} cells and the header has {width}; put quotes around a cell with a separator"
        cells += [""] * (width - len(cells))
        keyed: dict[str, str] = {}
        for key, place in columns:
            keyed[key] = keyed.get(key) or cells[place].strip()
        yield TableRow(line, keyed, problem, sheet)


def _repeats(header: _Header, cells: list[str]) -> bool:
    return cells[1:] == header.names[1:] and cells[0].strip('\ufeff"') == header.names[0]


def _read_text(path: Path, is_known: Callable[[str], bool]) -> Iterator[TableRow]:
    csv.field_size_limit(2**31 - 1)
    rest = text_lines(path)
    top = [next(rest, "")]
    stated = re.match(r'"?sep=(.)', top[0], re.I)
    separators = stated[1] if stated and stated[1] != '"' else _SEPARATORS
    if not stated:
        rest, top = chain(top, rest), []
    starts: list[int] = []
    while len(starts) < _HEADER_SEARCH_ROWS and (line := next(rest, None)) is not None:
        if line.strip(" \t,;"):
            starts.append(len(top))
        top.append(line)
    top += islice(rest, _HEADER_SEARCH_ROWS)
    headers = {
        separator: _best_header(((n, _header_cells(top, n, separator)) for n in starts), is_known)
        for separator in separators
    }
    separator, header = max(headers.items(), key=lambda item: item[1].rank())
    if not header.known:
        # With no known name to go by, prose and its commas would outrank the real header.
        likely = [_Header(n, _header_cells(top, n, mark), 0) for n in starts for mark in separators]
        short = [row for row in likely if max(map(len, row.names)) < 60 and not any(map(str.isdigit, row.names))]
        raise _refusal(min(short, key=lambda row: (len(row.names) < 2, row.line, -len(row.names)), default=header))
    first = header.line + 1 + sum(name.count("\n") for name in header.names)
    yield from _keyed(header, _text_rows(chain(top[first:], rest), first + 1, separator, len(header.names)))


def _header_cells(lines: list[str], start: int, separator: str) -> list[str]:
    cells, _ = _parse_row(lines[start], lines[start + 1 : start + _HEADER_SEARCH_ROWS], separator)
    return cells or _parse_loosely(lines[start], separator)


def _parse_row(line: str, following: Iterable[str], separator: str) -> tuple[list[str] | None, list[str]]:
    """Return the row that starts with `line`, or None if its quotes are wrong, and the further lines that it took."""
    taken: list[str] = []
    if '"' not in line:
        return line.split(separator), taken

    def source() -> Iterator[str]:
        yield line + "\n"
        for further in following:
            taken.append(further)
            yield further + "\n"

    try:
        return next(csv.reader(source(), delimiter=separator, skipinitialspace=separator != " ", strict=True)), taken
    except csv.Error:
        return None, taken


def _parse_loosely(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))


def _unescaped_row(line: str, separator: str, width: int) -> list[str] | None:
    """Read a line whose quotes are part of its text, as Web of Science writes them, if it then fits the header."""
    if separator == "\t":
        cells = line.split(separator)
    elif line.count('"') % 2 == 0:
        cells = _parse_loosely(line, separator)
    else:
        return None
    return cells if len(cells) >= width and not any(cells[width:]) else None


def _text_rows(lines: Iterator[str], number: int, separator: str, width: int) -> Iterator[tuple[int, list[str], str]]:
    """After a damaged row, go on from its second line, so that an open quote swallows no other row."""
    swallowed: deque[str] = deque()

    def next_line() -> str | None:
        return swallowed.popleft() if swallowed else next(lines, None)

    swallowed_until = damaged_from = damaged_to = 0
    while (line := next_line()) is not None:
        # A quote opened on a line that a failed row ran over would fail in the same place.
        cells, taken = _parse_row(line, () if number < swallowed_until else iter(next_line, None), separator)
        was_swallowed = number <= swallowed_until
        if cells is None or (taken and any(cells[width:])):
            swallowed.extendleft(reversed(taken))
            swallowed_until = max(swallowed_until, number + len(taken))
            cells, taken = _unescaped_row(line, separator, width), []
        elif separator == "\t" and len(cells) < width and (literal := _unescaped_row(line, separator, width)):
            swallowed.extendleft(reversed(taken))
            cells, taken = literal, []
        fits = line.count(separator) >= width - 1 if cells is None else len(cells) >= width
        if damaged_from and (fits or (cells is not None and not was_swallowed)):
            yield damaged_from, [], _quote_problem(damaged_from, damaged_to)
            damaged_from = 0
        if cells is None:
            damaged_from = damaged_from or number
        elif not damaged_from:
            yield number, cells, ""
        damaged_to = number if line.strip() else damaged_to
        number += 1 + len(taken)
    if damaged_from:
        yield damaged_from, [], _quote_problem(damaged_from, damaged_to)


def _quote_problem(first: int, last: int) -> str:
    extent = f" (the row runs to line {last})" if last > first else ""
    return f"a quote is not closed, or one inside a cell is not doubled{extent}"


def _read_workbook(path: Path, is_known: Callable[[str], bool]) -> Iterator[TableRow]:
    sheets = []
    for name, rows in _open_sheets(path):
        top = list(islice(rows, _HEADER_SEARCH_ROWS))
        sheets.append((name, _best_header(top, is_known), chain(top, rows)))
    best = max((header for _, header, _ in sheets), key=_Header.rank, default=_Header(0, [], 0))
    if not best.known:
        raise _refusal(best)
    for name, header, below in sheets:
        # One known word does not make a sheet of notes a table.
        if header.known >= min(2, best.known):
            yield from _keyed(header, ((line, cells, "") for line, cells in below if line > header.line), name)


def _open_sheets(path: Path) -> list[tuple[str, Iterator[tuple[int, list[str]]]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data = io.BytesIO(path.read_bytes())
    try:
        if zipfile.is_zipfile(data):
            with zipfile.ZipFile(data) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise TableError(f"The workbook unpacks to over {MAX_UNPACKED_BYTES >> 20:,} MB. Save it as CSV.")
                for name in filter(_SHEET.fullmatch, archive.namelist()):
                    with archive.open(name) as sheet_xml:
                        _check_extent(sheet_xml)
        data.seek(0)
        workbook = CalamineWorkbook.from_filelike(data)
        sheets = [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise TableError(
            f"The workbook is damaged or has a password ({error}). Save it again as XLSX or CSV, with no password."
        ) from error
    return [(sheet.name, _sheet_rows(sheet.iter_rows())) for sheet in sheets if sheet.start]


def _check_extent(sheet_xml: IO[bytes]) -> None:
    """Calamine makes room for every cell up to the last row and column, so one stray cell could take all memory."""
    columns, last_row, filled = {b"A"}, 0, 0
    while block := sheet_xml.read(2**20):
        if cells := _FILLED_CELL.findall(block):
            letters, rows = zip(*cells, strict=True)
            columns.update(letters)
            last_row, filled = max(last_row, *map(int, rows)), filled + len(cells)
    last_column = max(columns, key=lambda name: (len(name), name))
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last_column)))
    if width * last_row > _MOST_EMPTY_CELLS + 10 * filled:
        raise TableError(
            f"A sheet has a stray cell far from its table: it reaches to column {last_column.decode()} and row "
            f"{last_row}. Delete that cell, or copy the table into a new workbook."
        )


def _sheet_rows(rows: Iterable[Sequence[object]]) -> Iterator[tuple[int, list[str]]]:
    for line, row in enumerate(rows, 1):
        if row.count("") < len(row):
            # A workbook keeps every number as a float, years and ids too.
            yield line, [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]

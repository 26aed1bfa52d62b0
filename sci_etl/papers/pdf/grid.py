"""From the lines of a table to its rows and columns."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from .hyphens import Joiner
from .lines import LINE_END_HYPHEN, Cell, Line

_VALUE = re.compile(r"[-−–+<>≤≥~±$€£ ]*[.·]?\d(?![\d.]*[- ]?[A-Za-z%]{2})")
_CONFIDENCE = re.compile(r"9[\d.]+ ?% ?[A-Z]")
_UNFINISHED = (LINE_END_HYPHEN, ",", ";", "±", "(", "=", "/", "×", " to", " and", " or", " of")
_OPEN_RANGE = re.compile(r"\w[-–]$")
_MOST_HEADER_ROWS = 5


@dataclass(slots=True)
class PrintedRow:
    """The cells on one baseline."""

    baseline: float
    size: float
    lines: list[Line] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)


def printed_rows(lines: list[Line]) -> list[PrintedRow]:
    rows: list[PrintedRow] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if not rows or line.baseline - rows[-1].baseline > 0.42 * max(line.size, rows[-1].size):
            rows.append(PrintedRow(line.baseline, line.size))
        rows[-1].lines.append(line)
        rows[-1].cells += line.cells or [Cell(line.left, line.right, line.text)]
    for row in rows:
        row.cells.sort()
    return rows


def table_rows(printed: list[PrintedRow], joiner: Joiner) -> list[list[str]]:
    """One text for each column in each row, with the lines of a wrapped cell joined."""
    columns = _columns(printed)
    tied = _drawn_cell_by_cell(printed)
    rows: list[list[str]] = []
    for index, row in enumerate(printed):
        texts = _in_columns(row.cells, columns)
        pitch = (row.baseline - printed[index - 1].baseline) / row.size
        if rows and pitch < 1.7 and _wraps(rows[-1], texts, is_tied=index in tied and pitch < 1.4):
            rows[-1] = [
                joiner.pair(above, text) if text else above for above, text in zip(rows[-1], texts, strict=True)
            ]
        else:
            rows.append(texts)
    return rows


def count_header_rows(rows: list[list[str]]) -> int:
    """The first row, and those after it that have neither values nor a label alone."""
    count = 1
    while count < min(len(rows), _MOST_HEADER_ROWS + 1) and any(rows[count][1:]) and not has_values(rows[count]):
        count += 1
    if count > _MOST_HEADER_ROWS or count == len(rows):  # A table of words
        return min(1, len(rows) - 1)
    while count > 1 and rows[count - 1][0] and any(row[0] for row in rows[: count - 1]):
        count -= 1
    return count


def has_values(row: list[str]) -> bool:
    return any(_VALUE.match(text) and not _CONFIDENCE.match(text) for text in row[1:])


def written(row: list[str]) -> str:
    return " | ".join(row).replace(LINE_END_HYPHEN, "-").rstrip(" |").strip()


def _columns(rows: list[PrintedRow]) -> list[list[float]]:
    """The left and right of each column. The fullest rows go first, since the others have cells that span."""
    columns: list[list[float]] = []
    for row in sorted(rows, key=lambda row: (-len(row.cells), -row.baseline)):
        for cell in row.cells:
            met = [column for column in columns if cell.left < column[1] and column[0] < cell.right]
            if not met and len(row.cells) > 1:
                columns.append([cell.left, cell.right])
            elif len(met) == 1 and len(row.cells) > 1:
                met[0][:] = min(met[0][0], cell.left), max(met[0][1], cell.right)
    columns.sort()
    # Neighbours that no row fills together are one column with indents, or with its heading set off centre.
    for index in range(len(columns) - 1, 0, -1):
        left, right = columns[index - 1], columns[index]
        if (
            not any(
                left[0] <= one.left < left[1] and right[0] < other.right and other.left < right[1]
                for row in rows
                for one, other in pairwise(row.cells)
            )
            and right[0] - left[1] < 1.5 * rows[0].size
        ):
            left[1] = columns.pop(index)[1]
    return columns or [[0, 0]]


def _in_columns(cells: list[Cell], columns: list[list[float]]) -> list[str]:
    texts = [""] * len(columns)
    index = 0
    for cell in cells:
        while index < len(columns) - 1 and cell.left >= columns[index][1]:
            index += 1
        if texts[index] and index < len(columns) - 1 and cell.right > columns[index + 1][0]:
            index += 1
        # Two numbers with a space between them could be taken for one.
        between = "; " if texts[index][-1:].isdigit() and cell.text[:1].isdigit() else " "
        texts[index] = f"{texts[index]}{between}{cell.text}" if texts[index] else cell.text
    return texts


def _drawn_cell_by_cell(rows: list[PrintedRow]) -> set[int]:
    """The printed rows from which the file goes back up to draw the next cell, or passes on the way."""
    drawn = sorted((line.start, index) for index, row in enumerate(rows) for line in row.lines)
    return {
        index
        for (_, lower), (_, upper) in pairwise(drawn)
        if lower - upper <= max(3, len(rows) // 2)
        for index in range(upper + 1, lower + 1)
    }


def _wraps(above: list[str], texts: list[str], is_tied: bool) -> bool:
    pairs = [(over, text) for over, text in zip(above, texts, strict=True) if text]
    goes_on = [
        over.endswith(_UNFINISHED)
        or bool(_OPEN_RANGE.search(over[-2:]))
        or over.count("(") > over.count(")")
        or (text[0] in "([±" and bool(over) and not over.endswith((")", "]")))
        for over, text in pairs
    ]
    # A value under a value starts a new row, however the rest looks.
    for (over, text), is_unfinished in zip(pairs, goes_on, strict=True):
        if not is_unfinished and _VALUE.match(text) and (_VALUE.match(over) or (over and not is_tied)):
            return False
    if is_tied:
        return True
    is_full = len(pairs) > 1 and len(pairs) >= sum(map(bool, above)) > 1
    fits = [
        is_unfinished or not over or (text[0].islower() and not is_full)
        for (over, text), is_unfinished in zip(pairs, goes_on, strict=True)
    ]
    return all(fits) and any(over for over, _ in pairs)

"""Finds the tables on a page, and their captions."""

import re
from collections import Counter
from itertools import groupby, pairwise, product
from math import inf

from ..document import Table
from .grid import PrintedRow, count_header_rows, has_values, printed_rows, table_rows, written
from .hyphens import Joiner
from .lines import FIGURE_CAPTION, TABLE_CAPTION, Body, Line, ends_sentence, is_right_below, same_size

_FARTHEST_CAPTION = 8
_CONTINUED = re.compile(r"\bcont(?:inued|inuation|\.|d\b|’d|'d)", re.I)
_LABEL = re.compile(r"\D*[\d.]*\d")


def with_tables(pages: list[list[Line]], body: Body, joiner: Joiner) -> list[Line | Table]:
    """All lines in order, with those of each table and its caption replaced by the table."""
    items: list[Line | Table] = []
    previous: Table | None = None
    for lines in pages:
        captions = _captions(lines, TABLE_CAPTION)
        may_continue = previous is not None and lines and previous.page == lines[0].page - 1
        if not (captions or may_continue or sum(len(line.cells) > 2 for line in lines) > 2):
            items += lines
            continue
        replaced: dict[int, Table | None] = {}
        for rows, caption in _captioned(_grids(lines, captions, body), captions):
            is_first = not replaced
            if table := _table(rows, caption, previous if is_first or caption else None, joiner):
                used = [*caption, *(line for row in rows for line in row.lines)]
                replaced.update(dict.fromkeys(map(id, used)))
                replaced[id(used[0])] = previous = table
        items += [item for line in lines if (item := replaced.get(id(line), line))]
    return items


def _captions(lines: list[Line], pattern: re.Pattern[str]) -> list[list[Line]]:
    captions = []
    for index, line in enumerate(lines):
        if not pattern.match(line.text) or (index and _runs_into(lines[index - 1], line)):
            continue
        caption = [line]
        for place in range(index + 1, min(index + 15, len(lines))):
            after, last = lines[place], caption[-1]
            is_label = len(caption) == 1 and len(last.text) < 14
            beside = is_label and abs(after.baseline - last.baseline) < last.size / 2
            below = is_right_below(after, last, 2.5 if is_label else 1.6) or (
                is_label and 0 < after.baseline - last.baseline < 2 * last.size
            )
            follows = lines[place + 1] if place + 1 < len(lines) else after
            is_cell = bool(after.cells) or (follows.left > after.right and follows.baseline < after.baseline + 2)
            had_room = last.right - last.left < 0.6 * (after.right - after.left) or after.left > last.right
            if (
                is_cell
                or not (beside or below)
                or not (is_label or (same_size(after.size, last.size) and not had_room))
            ):
                break
            caption.append(after)
        captions.append(caption)
    return captions


def _runs_into(above: Line, line: Line) -> bool:
    """Whether "Table 2." at the start of `line` only ends a sentence."""
    is_prose = not above.cells and len(above.text) > 30 and above.text[-1].isalpha() and above.text[-1].islower()
    return is_prose and above.size == line.size and is_right_below(line, above, 1.45)


def _grids(lines: list[Line], captions: list[list[Line]], body: Body) -> list[list[PrintedRow]]:
    """Stretches of rows with several cells, among lines that the file draws one after another."""
    fences = [line for caption in captions + _captions(lines, FIGURE_CAPTION) for line in caption]
    fences += _prose(lines, body)
    fenced = set(map(id, fences))
    grids: list[list[PrintedRow]] = []
    for (is_fence, turn), run in groupby(lines, lambda line: (id(line) in fenced, line.turn)):
        if is_fence:
            continue
        stretches: list[list[PrintedRow]] = []
        for row in printed_rows(list(run)):
            if not stretches or _are_apart(stretches[-1][-1], row, [line for line in fences if line.turn == turn]):
                stretches.append([])
            stretches[-1].append(row)
        grids += filter(None, (_trimmed(rows, body) for rows in stretches))
    return grids


def _prose(lines: list[Line], body: Body) -> list[Line]:
    """The paragraphs: runs of lines as wide as a column, each with its short last line."""
    prose: list[Line] = []
    run: list[Line] = []
    inner_columns = {round(cell.left) for line in lines if not _is_unbroken(line) for cell in line.cells[1:]}
    for line in [*lines, None]:
        follows = bool(line and run and same_size(line.size, run[-1].size) and is_right_below(line, run[-1], 2.6))
        is_wide = bool(line and line.right - line.left > 0.8 * body.width and _is_unbroken(line))
        if line and line.size != body.size and round(line.left) in inner_columns:  # A long cell
            is_wide = False
        if line and is_wide and follows:
            run.append(line)
            continue
        if run and len(run) >= (2 if same_size(run[0].size, body.size) else 4) - ends_sentence(run[-1].text):
            prose += [*run, line] if line and follows and not line.cells and not ends_sentence(run[-1].text) else run
        run = [line] if line and is_wide else []
    return prose


def _is_unbroken(line: Line) -> bool:
    """Justified text can have wide gaps too, but they are not much wider than a cell's least."""
    return all(after.left - cell.right < line.size for cell, after in pairwise(line.cells)) and (
        not line.cells or sum(cell.text[:1].isalpha() for cell in line.cells) > 0.7 * len(line.cells)
    )


def _are_apart(above: PrintedRow, row: PrintedRow, fences: list[Line]) -> bool:
    left, right = min(above.cells[0].left, row.cells[0].left), max(above.cells[-1].right, row.cells[-1].right)
    return row.baseline - above.baseline > 5.5 * row.size or any(
        above.baseline < line.baseline < row.baseline and line.left < right and left < line.right for line in fences
    )


def _trimmed(rows: list[PrintedRow], body: Body) -> list[PrintedRow]:
    """Leave out the headings and notes before and after the rows with several cells."""
    split = [index for index, row in enumerate(rows) if len(row.cells) > 1 and not _is_note(row)]
    if len(split) < 2:
        return []
    first, last = split[0], split[-1]
    left = min(rows[index].cells[0].left for index in split)
    size = rows[split[len(split) // 2]].size

    def belongs(row: PrintedRow, neighbour: PrintedRow, pitch: float) -> bool:
        is_close = abs(row.baseline - neighbour.baseline) < pitch * size and row.size < 1.15 * size
        is_short = row.cells[0].right < neighbour.cells[-1].left and row.cells[0].text[:1].islower()
        return is_close and (row.cells[0].left > left + 3 * size or (is_short and same_size(row.size, size)))

    while first and belongs(rows[first - 1], rows[first], 2.4):
        first -= 1
    while last + 1 < len(rows) and belongs(rows[last + 1], rows[split[-1]], 1.4 * (last + 2 - split[-1])):
        last += 1
    return rows[first : last + 1]


def _is_note(row: PrintedRow) -> bool:
    """A note's mark or a heading's number, and the text after it."""
    return (
        len(row.cells) == 2 and len(row.cells[0].text) < 5 and row.cells[1].left - row.cells[0].right < 1.3 * row.size
    )


def _captioned(grids: list[list[PrintedRow]], captions: list[list[Line]]) -> list[tuple[list[PrintedRow], list[Line]]]:
    """Give each grid a caption or none, the nearest pairs first."""
    chosen: dict[int, int] = {}
    pairs = product(enumerate(grids), enumerate(captions))
    for distance, grid, caption in sorted((_distance(rows, lines), i, j) for (i, rows), (j, lines) in pairs):
        if distance <= _FARTHEST_CAPTION and grid not in chosen and caption not in chosen.values():
            chosen[grid] = caption
    return [(rows, captions[chosen[grid]] if grid in chosen else []) for grid, rows in enumerate(grids)]


def _distance(rows: list[PrintedRow], caption: list[Line]) -> float:
    """In type sizes. A caption below a table is less usual, but may come after its notes."""
    first, size = caption[0], rows[0].size
    left, right = min(row.cells[0].left for row in rows), max(row.cells[-1].right for row in rows)
    if first.turn != rows[0].lines[0].turn or first.left > right or left - first.right > 15 * size:
        return inf
    if max(line.right for line in caption) < left:  # In the margin, or just short
        return 3 + abs(first.baseline - rows[0].baseline) / size
    if first.baseline < rows[0].baseline:
        return (rows[0].baseline - caption[-1].baseline) / size
    below = abs(first.baseline - rows[-1].baseline) / size
    return 1 + min(below, 4 + below / 7)


def _table(printed: list[PrintedRow], caption: list[Line], previous: Table | None, joiner: Joiner) -> Table | None:
    page = printed[0].lines[0].page
    title = joiner.lines(caption) if caption else ""
    rows = table_rows(printed, joiner)
    count = count_header_rows(rows)
    texts = [written(row) for row in rows]
    if (
        previous
        and previous.page in (page - 1, page if title else None)
        and _continues(previous, title, rows, texts[0])
    ):
        title = previous.caption if len(title) < 40 else title
        if texts[0] not in previous.header and (has_values(rows[0]) or sum(map(bool, rows[0])) == 1 < len(rows[0]) - 1):
            return Table(title, previous.header, texts, page)
    elif not caption and not _is_regular(printed):
        return None
    return Table(title, texts[:count], texts[count:], page)


def _continues(previous: Table, title: str, rows: list[list[str]], first_row: str) -> bool:
    if title:
        label, earlier = _LABEL.match(title), _LABEL.match(previous.caption)
        return bool(_CONTINUED.search(title)) and (not label or not earlier or label[0] == earlier[0])
    width = max(row.count("|") for row in previous.header + previous.rows) + 1
    return first_row in previous.header or (len(rows[0]) == width and has_values(rows[0]) and _has_labels(rows))


def _has_labels(rows: list[list[str]]) -> bool:
    return sum(any(map(str.isalpha, row[0])) for row in rows) > len(rows) / 4


def _is_regular(rows: list[PrintedRow]) -> bool:
    """Without a caption, only a plain grid with labels is a table: the rest are formulas and the ticks of charts."""
    width, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
    labelled = sum(len(row.cells) == width and row.cells[0].text[:2].isalpha() for row in rows)
    return width > 2 and labelled >= 3 and count > len(rows) / 2

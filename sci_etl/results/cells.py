"""Values as spreadsheet cells and as JSON, and back."""

import json
import re
from datetime import datetime
from typing import Any

import orjson

EXCEL_CELL_LIMIT = 32_767
"""In UTF-16 units. Excel spills the rest of a longer cell into the next row."""

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_RISKY_STARTS = frozenset("=+-@＝＋－＠")
_SURELY_FITS = EXCEL_CELL_LIMIT // 2
_ROOM_FOR_NOTICE = 100


def text_cell(text: str) -> str:
    """Return `text` as CSV, so that a spreadsheet shows it in one cell and never runs it."""
    if not text:
        return ""
    if len(text) > _SURELY_FITS:
        text = _fit(text)
    if (
        (text[0] in _RISKY_STARTS or text[0].isspace())
        and _FORMULA.match(text)
        and not _NEGATIVE_NUMBER.fullmatch(text)
    ):
        text = "'" + text
    # Every warm run writes every cell, and `csv.writer` takes several times as long over the same quoting.
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def value_cell(value: object) -> str:
    """Return a value of any JSON type as CSV."""
    if isinstance(value, str):
        return text_cell(value)
    if value is None:
        return ""
    return str(value) if type(value) in (int, float) else text_cell(to_json(value).decode())


def cell_text(cell: str) -> str:
    """Return the text that `text_cell` made inert."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def to_json(value: Any, *, indent: bool = False) -> bytes:
    try:
        return orjson.dumps(value, default=_plain, option=orjson.OPT_INDENT_2 if indent else None)
    except orjson.JSONEncodeError:
        # orjson refuses integers past 64 bits, and the lone surrogates that stand for stray bytes in file names.
        text = json.dumps(value, default=_plain, ensure_ascii=False, indent=2 if indent else None)
        return text.encode(errors="replace")


def _plain(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _fit(text: str) -> str:
    units = text.encode("utf-16-le", "replace")
    if len(units) < 2 * EXCEL_CELL_LIMIT:
        return text
    kept = units[: 2 * (EXCEL_CELL_LIMIT - _ROOM_FOR_NOTICE)].decode("utf-16-le", "ignore")
    return f"{kept} [too long for one cell: {len(text) - len(kept):,} more characters are in report.html]"

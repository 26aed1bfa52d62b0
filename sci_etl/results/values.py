"""Cells as values that can be compared: 18.20 is 18.2, whoever typed it."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache

from sci_etl.errors import UsageError

from .labels import Labels
from .saved import SavedResults
from .user_tables import parse_verdict

Value = str | float | None

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_SHORT_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(?:[{others} '’][0-9]{{3}})+(?:[{mark}][0-9]*)?")
    for mark, others in ((".", ","), (",", "."))
}
_MISSING = frozenset({"", "-", "na", "n/a", "nan", "nr", "null", "none"})


@lru_cache(maxsize=2**16)
def exact(cell: str) -> Value:
    """Return the number that a cell holds, else its text, or None if it is empty."""
    if _SHORT_INTEGER.fullmatch(cell):
        return int(cell)
    # Converted units and spreadsheets both leave noise in the last digits.
    return float(f"{float(cell):.12g}") if _NUMBER.fullmatch(cell) else cell or None


def loose(cell: str) -> Value:
    """Like `exact`, but blind to letter case, spacing, and the forms of dashes and subscripts."""
    return exact(_plain(cell))


def label_readers(results: SavedResults, labels: Labels, kinds: Mapping[str, str]) -> dict[str, Callable[[str], Value]]:
    """Return for each field the function that reads a person's cell as `loose` reads ours."""
    units = {key: _plain(results.declared(key).get("unit") or "%") for key, kind in kinds.items() if kind == "number"}
    typed = {_bare(label.cells[key], unit): label.line for label in labels.lines for key, unit in units.items()}
    mark = _decimal_mark(typed, str(labels.path))

    def reader(key: str) -> Callable[[str], Value]:
        if key in units:
            return lambda cell: _typed_number(_bare(cell, units[key]), mark)
        return _typed_boolean if kinds[key] == "boolean" else loose

    return {key: reader(key) for key in kinds}


def field_kind(results: SavedResults, key: str) -> str:
    """Return the type that the prompt gave a field, or else the one that its values have."""
    if declared := results.declared(key).get("type"):
        return "number" if declared == "integer" else str(declared)
    cells = {row.cells[key].lower() for row in results.rows} - {""}
    if cells and cells <= {"true", "false"}:
        return "boolean"
    return "number" if cells and all(map(_NUMBER.fullmatch, cells)) else "text"


@lru_cache(maxsize=2**16)
def _plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).translate(_DASHES).casefold().split())


def _bare(cell: str, unit: str) -> str:
    return _plain(cell).removesuffix(unit).rstrip().replace("·", ".")


@lru_cache(maxsize=2**16)
def _number(text: str, mark: str) -> Value:
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^0-9+\-{mark}]", "", text)
    elif mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    return exact(text) if _NUMBER.fullmatch(text) else None


def _decimal_mark(typed: Mapping[str, int], source: str) -> str:
    """Settle it for the whole file, from the numbers that only one mark can read."""
    readings = {text: (_number(text, "."), _number(text, ",")) for text in typed}
    marks = {"." if comma is None else "," for point, comma in readings.values() if (point is None) != (comma is None)}
    if len(marks) == 1:
        return marks.pop()
    for text, (point, comma) in readings.items():
        if point is not None and comma is not None and point != comma and ("," in text or marks):
            raise UsageError(
                f'{source}, line {typed[text]}: "{text}" could be {point} or {comma}. '
                "Write every number with a decimal point and no thousands separator."
            )
    return "."


def _typed_number(text: str, mark: str) -> Value:
    numbers = (_number(text, attempt) for attempt in (mark, ","))
    return None if text in _MISSING else next((number for number in numbers if number is not None), text)


def _typed_boolean(cell: str) -> Value:
    verdict = parse_verdict(cell)
    return loose(cell if verdict is None else str(verdict))

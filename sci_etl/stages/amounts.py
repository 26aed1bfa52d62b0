"""Finding a field's number in a quote, in the unit that the paper gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .fields import Amount, Field, MisfitError, in_unit
from .numbers import Number, find_number
from .passages import Passage
from .patterns import Pattern
from .qualifiers import qualifier
from .units import Unit, convert, is_known, parse_unit, units_after, units_named

_SEVERAL = "could be in several units of the quote"
_UNIT_REACH = 60
_SCALE = Pattern(
    r"(?:[×x] ?)?\b10(?:\^[-−]?[0-9]+|[−⁻][0-9¹²³⁴-⁹]+\b|[²³⁴-⁹])|× ?10+\b|\b(?:thousands|millions|billions)\b"
)
_TEMPERATURES = ((("K", 1),), (("degC", 1),), (("degF", 1),))
_DIFFERENCE = (
    r"(?:\bby|(?:difference|increase|decrease|rise|drop|change|shift)s? (?:of|was|is)|Δ\w* ?=|±)\W*(?:about )?$"
)


@dataclass(slots=True)
class Sighting:
    """A value where the paper prints it. `number` is in the field's unit."""

    printed: str
    position: int
    number: float | None = None
    flag: str = ""


def find_amount(amount: Amount, field: Field, passage: Passage, positions: Sequence[int]) -> Sighting | str:
    """Return the plainest printing of the number in these lines or their tables' heads, or what is wrong."""
    uses_comma = passage.source.uses_comma
    sightings = []
    problem = "is not in the quote"
    for position in positions:
        lines = passage.with_head(position)
        for line in lines:
            numbers = find_number(line, amount.value, uses_comma)
            if amount.unit and len(numbers) > 1:
                numbers = [each for each in numbers if amount.unit in dict(units_after(line, each.end))] or numbers
            for number in numbers:
                value, end = amount.value, number.end
                if field.unit:
                    try:
                        value, end = _converted(amount, field, line, number, passage, position, positions)
                    except MisfitError as error:
                        problem = str(error)
                        continue
                flag = qualifier(line, number, end, uses_comma) or _scale_in_head(lines, line, number)
                sightings.append(Sighting(line[number.start : number.end], position, value, flag))
    if len(sightings) < 2:
        return sightings[0] if sightings else problem
    if any(sighting.number != sightings[0].number for sighting in sightings):
        return _SEVERAL
    return min(sightings, key=lambda sighting: bool(sighting.flag))


def _converted(
    amount: Amount, field: Field, line: str, number: Number, passage: Passage, position: int, positions: Sequence[int]
) -> tuple[float, int]:
    """Return the value in the field's unit, and where its printed unit ends. The model's unit is never trusted."""
    target = parse_unit(field.unit or "")
    assert target is not None
    readings = units_after(line, number.end)
    if not any(unit == target or is_known(unit) for unit, _ in readings):
        named = _units_around(line, number, target, passage, position, positions)
        if len(named) != 1:
            raise MisfitError(_SEVERAL if named else "has no unit in the quote")
        readings = [(named[0], number.end)]
    unit, end = next((each for each in readings if convert(1, each[0], target) is not None), readings[0])
    value = in_unit(field, amount.value, unit)
    if amount.unit and amount.unit != unit and convert(1, amount.unit, unit) != 1:
        raise MisfitError("has another unit in the quote")
    if (
        unit.powers != target.powers
        and unit.powers in _TEMPERATURES
        and re.search(_DIFFERENCE, line[: number.start][-40:])
    ):
        raise MisfitError("is a difference of temperatures, which does not convert like a temperature")
    return value, end


def _labels(head: Sequence[str], row: str, number: Number) -> tuple[list[str], list[str]]:
    """The header cells above a number in a table, and the other text that may speak of it."""
    column = row.count("|", 0, number.start)
    above = [text.split("|")[column].strip() for text in head if 0 < text.count("|") == row.count("|")]
    if not above:
        return [], list(head)
    return above, [row.partition("|")[0].strip(), *(text for text in head if "|" not in text)]


def _scale_in_head(lines: Sequence[str], line: str, number: Number) -> str:
    """A header such as `σ × 10^3` multiplies its column or divides it, as the authors please."""
    if len(lines) == 1 or line is not lines[0]:
        return ""
    above, others = _labels(lines[1:], line, number)
    scale = next(filter(None, map(_SCALE.search, above + others)), None)
    return f"scaled ({scale[0]})" if scale else ""


def _units_around(
    line: str, number: Number, target: Unit, passage: Passage, position: int, positions: Sequence[int]
) -> list[Unit]:
    """The units for a number that has none of its own: its column's, else those that its row or quote name."""
    above, others = _labels(passage.with_head(position)[1:], line, number)
    for cell in reversed(above):
        if units := units_named(cell):
            return units[-1:]
    if not above:
        # A number with no word after it may be in a table that was read as plain lines.
        is_cell = not re.match(r"\s?[^\W\d]", line[number.end : number.end + 2])
        others += [passage.texts[each] for each in positions if is_cell and each < position]
        others.append(line[max(0, number.start - _UNIT_REACH) : number.start])
    named = [unit for text in others for cell in text.split("|") for unit in units_named(cell.strip())]
    return [unit for unit in dict.fromkeys(named) if convert(1, unit, target) is not None]

"""Finding a field's number in a quote, in the unit that the paper gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .fields import Amount, Field, MisfitError, in_unit
from .numbers import Number, find_number
from .passages import Passage
from .qualifiers import qualifier
from .units import Unit, convert, is_known, parse_unit, units_after, units_named

_SEVERAL = "could be in several units of the quote"
_UNIT_REACH = 60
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
        for line in passage.with_head(position):
            for number in find_number(line, amount.value, uses_comma):
                value, end = amount.value, number.end
                if field.unit:
                    try:
                        value, end = _converted(amount, field, line, number, passage, position, positions)
                    except MisfitError as error:
                        problem = str(error)
                        continue
                flag = qualifier(line, number, end, uses_comma)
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


def _units_around(
    line: str, number: Number, target: Unit, passage: Passage, position: int, positions: Sequence[int]
) -> list[Unit]:
    """The units for a number that has none of its own: its column's, else those that its row or quote name."""
    head = passage.with_head(position)[1:]
    column = line.count("|", 0, number.start)
    headers = [text.split("|") for text in head if "|" in text and text.count("|") == line.count("|")]
    for cells in reversed(headers):
        if units := units_named(cells[column].strip()):
            return units[-1:]
    if headers:  # The other columns' units say nothing about this one.
        others = [line.partition("|")[0], *(text for text in head if "|" not in text)]
    else:
        others = [line[max(0, number.start - _UNIT_REACH) : number.start]]
        if not re.match(r"\s?[^\W\d]", line[number.end : number.end + 2]):  # A table that was read as plain lines.
            others += [*head, *(passage.texts[each] for each in positions if each < position)]
    named = [unit for text in others for cell in text.split("|") for unit in units_named(cell.strip())]
    return [unit for unit in dict.fromkeys(named) if convert(1, unit, target) is not None]

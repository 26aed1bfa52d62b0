"""Checking one entity against its fields and the paper's text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .amounts import Sighting, find_amount
from .fields import RESERVED, Amount, Field, MisfitError, fit_number, in_unit, read_value
from .findings import Row
from .numbers import significant_digits
from .passages import Passage
from .words import find_words

MAX_CITED = 5
"""Of more cited lines than this, the quote keeps those that hold a value."""
MAX_SEARCHED = 200
"""How many lines with one of its values are tried for a row whose citation fails."""

_ANY = Field.model_construct()


@dataclass(slots=True)
class _Claim:
    """A value that has to be found in the paper."""

    name: str
    field: Field
    value: str | Amount
    given: Any
    is_typed: bool = True
    """The row takes the value as found. Without fields, it keeps what the model wrote."""


@dataclass(slots=True)
class _Reading:
    """What some lines make of the claims: for each, a sighting or what is wrong."""

    positions: Sequence[int]
    results: list[Sighting | str]
    sightings: list[Sighting]
    has_numbers: bool

    @property
    def holds_all(self) -> bool:
        return len(self.sightings) == len(self.results)

    @property
    def passes(self) -> bool:
        return self.has_numbers and bool(self.sightings or (self.positions and not self.results))


def verify(
    entity: Mapping[str, Any], fields: Mapping[str, Field], passage: Passage, *, cites: bool, is_partial: bool
) -> Row:
    """Return the entity as a row, with a `problem` if it is not verified. A partial row may lack required values."""
    problems: list[str] = []
    if fields:
        values, claims = _read_fields(entity, fields, passage, problems, is_partial)
    else:
        values, claims = _read_free(entity)
    reading = _read(claims, passage, _cited(entity.get("evidence"), len(passage.texts)) if cites else ())
    if claims and not reading.passes:
        reading = _search(claims, passage, is_lenient=not cites) or reading
    row = Row(values)
    _record(row, claims, reading, passage, problems)
    if not problems and not claims and all(value is None for value in values.values()):
        problems.append("the row has no values")
    elif not problems and not reading.passes:
        problems.append("none of the values is in the quote" if reading.positions else "no line of the paper is cited")
    row.problem = "; ".join(problems)
    return row


def _read_fields(
    entity: Mapping[str, Any], fields: Mapping[str, Field], passage: Passage, problems: list[str], is_partial: bool
) -> tuple[dict[str, Any], list[_Claim]]:
    values: dict[str, Any] = {}
    claims = []
    for name, field in fields.items():
        given = entity[name] if name in entity else _by_other_case(entity, name)
        try:
            value = values[name] = read_value(field, given, passage.uses_comma_for(given))
            if value is None:
                if field.required and not is_partial:
                    problems.append(f"{name} is required but missing")
            elif not isinstance(value, bool) and field.is_sought:
                claims.append(_Claim(name, field, value, given))
            elif isinstance(value, Amount):
                values[name] = _unsighted(field, value)
        except MisfitError as error:
            values[name] = _as_given(given)
            problems.append(f"{name}: {values[name]} {error}")
    return values, claims


def _by_other_case(entity: Mapping[str, Any], name: str) -> Any:
    return next((value for key, value in entity.items() if key.strip().lower() == name.lower()), None)


def _unsighted(field: Field, amount: Amount) -> float:
    """The number on the model's word alone."""
    if field.unit is None:
        return fit_number(field, amount.value)
    if amount.unit is None:
        raise MisfitError("has no unit")
    return fit_number(field, in_unit(field, amount.value, amount.unit))


def _as_given(given: Any) -> Any:
    """A value that any table can hold."""
    is_plain = isinstance(given, str | None) or (isinstance(given, int | float) and abs(given) < 1e18)
    return given if is_plain else json.dumps(given, ensure_ascii=False)


def _read_free(entity: Mapping[str, Any]) -> tuple[dict[str, Any], list[_Claim]]:
    """Without fields, each key is a column, and each number or text at any depth is looked for."""
    values = {}
    claims = []
    for key, given in entity.items():
        if key == "evidence":
            continue
        name = f"{key}_value" if key.lower() in RESERVED or not key else key
        values[name] = _as_given(given)
        waiting = [given]
        for leaf in waiting:
            if isinstance(leaf, list | dict):
                waiting += leaf.values() if isinstance(leaf, dict) else leaf
            elif (value := _free_value(leaf)) is not None:
                claims.append(_Claim(name, _ANY, value, leaf, is_typed=False))
    return values, claims


def _free_value(leaf: Any) -> str | Amount | None:
    if leaf is None or isinstance(leaf, bool):
        return None
    if isinstance(leaf, str) and re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]+)?", leaf):
        return Amount(float(leaf))
    if isinstance(leaf, str):
        return " ".join(leaf.split()) or None
    return Amount(leaf) if abs(leaf) < 1e300 else str(leaf)


def _cited(evidence: Any, count: int) -> list[int]:
    """The positions of the cited lines that exist, from `[3]`, `3`, `"[3]"`, `"3-5"` and the like."""
    if type(evidence) is list and len(evidence) == 1 and type(evidence[0]) is int:
        return [evidence[0] - 1] if 0 < evidence[0] <= count else []
    numbers = set()
    for item in evidence if isinstance(evidence, list) else [evidence]:
        if type(item) is int:
            numbers.add(item)
        elif not re.search("[A-Za-z]{6}", text := str(item)[:200]):
            for first, last in re.findall(r"(?<![.0-9])([0-9]{1,7})(?:\s?[-–]\s?([0-9]{1,7}))?", text):
                numbers.update(range(int(first), min(int(last or first), count) + 1))
    return sorted([number - 1 for number in numbers if 0 < number <= count])


def _read(claims: list[_Claim], passage: Passage, positions: Sequence[int]) -> _Reading:
    reading = _Reading(positions, [], [], True)
    for claim in claims:
        result: Sighting | str
        if isinstance(claim.value, str):
            result = _find_text(claim.value, passage, positions) or ""
        else:
            result = find_amount(claim.value, claim.field, passage, positions)
            reading.has_numbers &= not isinstance(result, str)
        reading.results.append(result)
        if not isinstance(result, str):
            reading.sightings.append(result)
    if len(positions) > MAX_CITED:
        reading.positions = sorted({sighting.position for sighting in reading.sightings}) or positions[:MAX_CITED]
    return reading


def _find_text(value: str, passage: Passage, positions: Sequence[int]) -> Sighting | None:
    for position in positions:
        for line in passage.with_head(position):
            if printed := find_words(line, value):
                return Sighting(printed, position)
    return None


def _search(claims: list[_Claim], passage: Passage, *, is_lenient: bool) -> _Reading | None:
    """Find a line that holds all the values.

    A model that was not asked to cite gets what a citation would have got it: the line, or two lines in a row,
    with all of its numbers and the most of its text.
    """
    tried = []
    for position in islice(_candidates(claims, passage, is_lenient), MAX_SEARCHED):
        reading = _read(claims, passage, (position,))
        if reading.holds_all:
            return reading
        tried.append(reading)
    if not is_lenient:
        return None
    if not any(reading.passes for reading in tried):
        starts = sorted({reading.positions[0] - back for reading in tried if reading.sightings for back in (0, 1)})
        tried += [_read(claims, passage, (n, n + 1)) for n in starts if 0 <= n < len(passage.texts) - 1]
    best = max(tried, key=lambda reading: (reading.passes, len(reading.sightings)), default=None)
    return best if best and best.sightings else None


def _candidates(claims: list[_Claim], passage: Passage, is_lenient: bool) -> Iterator[int]:
    """Lines that may hold the rarest value. If a table's head holds it, those that may hold the next."""
    seen = set()
    for value in sorted((claim.value for claim in claims), key=_rarity, reverse=True):
        lines = passage.lines_with_text(value) if isinstance(value, str) else passage.lines_with_number(value.value)
        is_in_head = False
        for position in lines:
            is_in_head = is_in_head or passage.is_head(position)
            if position not in seen:
                seen.add(position)
                yield position
        if not is_lenient and not is_in_head:
            return


def _rarity(value: str | Amount) -> int:
    return len(value) if isinstance(value, str) else 3 * len(significant_digits(value.value))


def _record(row: Row, claims: list[_Claim], reading: _Reading, passage: Passage, problems: list[str]) -> None:
    flags = []
    for claim, result in zip(claims, reading.results, strict=True):
        if isinstance(claim.value, Amount):
            _record_number(row, claim, claim.value, result, problems)
        elif isinstance(result, str):
            if passage.holds(claim.value):
                flags.append(f"{claim.name}: outside the quote")
            else:
                problems.append(f"{claim.name}: {claim.value} is not in the paper")
        if not isinstance(result, str) and result.flag:
            flags.append(f"{claim.name}: {result.flag}")
    row.flags = flags
    row.printed = [sighting.printed for sighting in reading.sightings]
    if reading.positions:
        position = reading.positions[0]
        if len(reading.positions) > 1:
            position = next((each.position for each in reading.sightings if each.number is not None), position)
        line = passage.origins[position]
        row.quote = passage.quote(reading.positions)
        row.page, row.section = passage.source.page(line), passage.source.section(line)


def _record_number(row: Row, claim: _Claim, amount: Amount, result: Sighting | str, problems: list[str]) -> None:
    problem = result if isinstance(result, str) else ""
    if claim.is_typed:
        try:
            found = None if isinstance(result, str) else result.number
            value = fit_number(claim.field, found) if found is not None else _unsighted(claim.field, amount)
        except MisfitError as error:
            value, problem = _as_given(claim.given), problem or str(error)
        row.values[claim.name] = value
    if problem:
        problems.append(f"{claim.name}: {_as_given(claim.given)} {problem}")

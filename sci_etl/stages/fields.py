"""The columns that a user asks for, and what a value must be to fit one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from .numbers import Number, UsesComma, read_numbers
from .qualifiers import qualifier
from .spelling import spelled_numbers
from .units import Unit, convert, is_known, parse_unit, units_after

RESERVED = frozenset(
    ["paper", "quote", "page", "section", "flags", "problem", "evidence", "from_cache", "cached_at", "key"]
)
"""Names that the result files or the answers use for themselves."""

_TYPES = {
    **dict.fromkeys(["text", "string", "str"], "text"),
    **dict.fromkeys(["number", "float"], "number"),
    **dict.fromkeys(["integer", "int"], "integer"),
    **dict.fromkeys(["boolean", "bool"], "boolean"),
}
_EMPTY = frozenset(["", "null", "n/a", "not reported", "not stated", "not specified", "not given", "not mentioned"])
_NO_VALUE = _EMPTY | {"none", "na", "nr", "unknown", "-", "–", "—"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class MisfitError(ValueError):
    """A value does not fit its field. The message follows the field's name."""


class Field(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    type: str | tuple[str, ...] = "text"
    """`text`, `number`, `integer`, `boolean`, or the choices."""
    description: str = ""
    required: bool = False
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    derived: bool = False

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {"type": given or "text"} if given != [] else {"type": given}
        return {"type": "number", **given} if given.keys() & {"unit", "min", "max"} else given

    @field_validator("type", mode="before")
    @classmethod
    def _check_type(cls, given: Any) -> Any:
        if isinstance(given, str) and given.lower() in _TYPES:
            return _TYPES[given.lower()]
        if isinstance(given, list | tuple) and given and all(isinstance(choice, str) and choice for choice in given):
            return tuple(dict.fromkeys(given))
        raise ValueError("the type must be text, number, integer, boolean, or a list of choices such as [yes, no]")

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        if not self.is_numeric and (self.unit, self.min, self.max) != (None, None, None):
            raise ValueError("`unit`, `min` and `max` need `type: number` or `type: integer`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them")
        if self.unit is not None and parse_unit(self.unit) is None:
            raise ValueError(
                "its unit is not known. Write it like mA/cm^2, °C or mg/kg; for a count or a score, "
                "remove `unit` and say it in `description`"
            )
        return self

    @property
    def is_numeric(self) -> bool:
        return self.type in ("number", "integer")

    @cached_property
    def is_sought(self) -> bool:
        """Whether the value has to be found in the paper."""
        return not self.derived and self.type in ("text", "number", "integer")


@dataclass(slots=True)
class Amount:
    """A number as the model gave it."""

    value: float
    unit: Unit | None = None


def read_truth(given: Any) -> bool | None:
    if isinstance(given, bool):
        return given
    return _TRUTHS.get(given.strip(" \t\r\n.!*\"'`").lower()) if isinstance(given, str) else None


def read_value(field: Field, given: Any, uses_comma: UsesComma) -> str | bool | Amount | None:
    """Return what the model's value means for `field`, or raise `MisfitError`."""
    if given is None:
        return None
    if field.type == "text":
        return _read_text(given)
    if type(given) is float and field.type == "number" and math.isfinite(given):
        return Amount(given)
    if isinstance(field.type, tuple) and (choice := _read_choice(field.type, given)) is not None:
        return choice
    if isinstance(given, str) and _bare(given) in _NO_VALUE:
        return None
    if isinstance(field.type, tuple):
        raise MisfitError(f"is not one of {', '.join(field.type)}")
    if field.type != "boolean":
        return _read_amount(given, field.unit is not None, uses_comma)
    if (truth := read_truth({"0": False, "1": True}.get(str(given), given))) is None:
        raise MisfitError("is not true or false")
    return truth


def in_unit(field: Field, value: float, unit: Unit) -> float:
    """Convert a number to the field's unit, or raise `MisfitError`."""
    target = parse_unit(field.unit or "")
    if target is None or (converted := convert(value, unit, target)) is None:
        raise MisfitError(f"has a unit that can't be converted to {field.unit}")
    return converted


def fit_number(field: Field, value: float) -> float:
    """Return the number as the table holds it, or raise `MisfitError`."""
    if not math.isfinite(value):
        raise MisfitError("is not a number")
    if value == int(value) and (field.type == "integer" or abs(value) < 1e15):
        value = int(value)
    elif field.type == "integer":
        raise MisfitError("is not a whole number")
    if field.min is not None and value < field.min:
        raise MisfitError(f"is below the minimum of {field.min:g}")
    if field.max is not None and value > field.max:
        raise MisfitError(f"is above the maximum of {field.max:g}")
    return value


def _read_text(given: Any) -> str | None:
    if isinstance(given, (list, dict, bool)):
        raise MisfitError("is not one piece of text")
    text = " ".join(str(given).split())
    return None if _bare(text) in _EMPTY else text


def _bare(text: str) -> str:
    """Models also write that a value is missing as `(not given)` or `Not reported.`"""
    return text.strip().strip("()[].").lower()


def _read_choice(choices: tuple[str, ...], given: Any) -> str | None:
    if given in choices:
        return str(given)
    if isinstance(given, bool):
        matches = [choice for choice in choices if read_truth(choice) is given]
    else:
        matches = [choice for choice in choices if choice.casefold() == str(given).strip().casefold()]
    return matches[0] if len(matches) == 1 else None


def _read_amount(given: Any, has_unit: bool, uses_comma: UsesComma) -> Amount:
    if type(given) in (int, float) and abs(given) < 1e300:
        return Amount(given)
    if isinstance(given, Mapping) and "value" in given:
        unit = given.get("unit") or ""
        if isinstance(given["value"], str):
            return _read_amount(f"{given['value']} {unit}", has_unit, uses_comma)
        return Amount(_read_amount(given["value"], False, uses_comma).value, parse_unit(str(unit)))
    if not isinstance(given, str) or len(given) > 200:
        raise MisfitError("is not a number")
    numbers = read_numbers(given, uses_comma) or [Number(*spelled) for spelled in spelled_numbers(given)]
    if not numbers or abs(numbers[0].value) >= 1e300:
        raise MisfitError("is not a number")
    first = numbers[0]
    units = units_after(given, first.end) if has_unit or len(numbers) > 1 else []
    for other in numbers[1:]:
        gap = given[first.end : other.start]
        is_aside = "(" in gap or " at " in gap or other.start < first.end
        is_exponent = bool(units) and other.end == units[0][1]
        if not (is_aside or is_exponent or qualifier(given, other, other.end, uses_comma)):
            raise MisfitError("holds more than one number")
    return Amount(first.value, next((unit for unit, _ in units if has_unit and is_known(unit)), None))

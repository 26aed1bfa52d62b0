"""Units as papers print them, and conversion between them.

pint takes half a second to load, so units that differ only in their prefixes are converted without it.
"""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from .numbers import DASH, DASHES
from .patterns import Pattern

_PREFIXES = {"p": -12, "n": -9, "μ": -6, "u": -6, "m": -3, "c": -2, "d": -1, "k": 3, "K": 3, "M": 6, "G": 9, "T": 12}
_PREFIXED = "m g s A V W J Hz Pa S Ω F L l mol M N T eV Da bar Gy Bq C K IU U ohm Ohm"
_SPELLINGS = {
    "degC": "°C oC degC celsius Celsius",
    "degF": "°F degF",
    "degree": "° deg degree degrees",
    "percent": "% percent",
    "permille": "‰",
    "ppm": "ppm",
    "ppb": "ppb",
    "s": "sec secs second seconds",
    "minute": "min mins minute minutes",
    "hour": "h hr hrs hour hours",
    "day": "d day days",
    "week": "wk wks week weeks",
    "month": "mo month months",
    "year": "y yr yrs year years",
    "L": "l",
    "ohm": "Ω ohm Ohm ohms Ohms",
    "angstrom": "Å",
    "torr": "Torr",
    "mmHg": "mmHg",
    "rpm": "rpm",
    "atm": "atm",
    "CFU": "CFU cfu",
    "sccm": "sccm",
}
_SHARES = ("wt%", "mol%", "vol%", "at%")
_DEFINITIONS = ("ppb = 1e-9", "IU = [international_unit]", "CFU = [colony]", "sccm = [standard_flow]")
_NOT_UNITS = {
    "a",
    "am",
    "an",
    "and",
    "are",
    "as",
    "at",
    "for",
    "in",
    "is",
    "of",
    "on",
    "or",
    "the",
    "to",
    "was",
    "with",
}

_FACTOR = Pattern(
    rf"(?P<join>\s?/\s?\(?|\sper\s|\s?[·∙⋅•*×]\s?|[.\s]|{DASH}|)"
    r"(?P<word>(?:wt|mol|vol|at)\.?\s?%|per\s?cent|(?:[°º˚◦∘]|\^o|deg(?:rees?)?)\s?(?:Celsius|[CF])(?![a-z])|mm Hg"
    r"|[%‰°℃]|[A-Za-zμµΩΩÅÅ]{1,20})"
    rf"(?P<power>\s?\^[({{]{DASH}?[0-9]+[)}}]|\s?{DASH}\s?[1-4]\b(?![.,·][0-9])|(?:\s?\^|\*\*)?{DASH}?[0-9]+|⁻?[¹²³⁴])?"
)
_SHARED_UNIT = Pattern(
    rf"(?:(?:\s?(?:±|\+/-|{DASH}|[~∼×x/]|,(?: and| or)?|and|or|to|vs\.?|versus)\s?(?:about |[~∼≈<>]|{DASH})?"
    rf"[0-9][0-9.,·]*(?<![.,])(?:\^{DASH}?[0-9]+)?|\s?\([0-9][{DASHES}0-9.,·±\s]*\)|\)| [0-9]{{3}}\b){{1,24}}"
    r"|\s(?:thousand|million|billion))"
)
_BRACKETED = Pattern(r"(?<![a-z])[(\[]|[,/] |\bin ")


class Unit(NamedTuple):
    """A product of powers of units without prefixes, times a power of ten."""

    powers: tuple[tuple[str, int], ...]
    tens: int


@cache
def _symbols() -> dict[str, tuple[str, int]]:
    names = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
    prefixed = {
        prefix + symbol: (names.get(symbol, symbol), tens)
        for prefix, tens in (*_PREFIXES.items(), ("", 0))
        for symbol in _PREFIXED.split()
    }
    return prefixed | {spelling: (name, 0) for spelling, name in names.items()} | {s: (s, 0) for s in _SHARES}


def _split(word: str) -> list[tuple[str, int]] | None:
    """Read symbols that are run together, as in `mWcm` or `mAhg`."""
    symbols = _symbols()
    if word in symbols:
        return [symbols[word]]
    for cut in range(min(len(word) - 1, 4), 0, -1):
        if word[:cut] in symbols and (rest := _split(word[cut:])):
            return [symbols[word[:cut]], *rest]
    return None


def _factors(word: str, has_power: bool, divides: bool) -> list[tuple[str, int]]:
    word = re.sub(r"[\s.]", "", re.sub(r"^(?:[º˚◦∘]|\^o|deg(?:rees?)?(?=\s?[CF]))", "°", word))
    word = unicodedata.normalize("NFKC", word).replace("°Celsius", "°C")
    if word == "mK" and divides:
        return [("m", 0), ("K", 0)]
    if word in _symbols():
        return [_symbols()[word]]
    is_run_together = word.endswith(("cm", "Ah", "Wh")) or ((has_power or "Ω" in word) and not word.islower())
    return (_split(word) if is_run_together else None) or [(word, 0)]


def _power(printed: str, word: str) -> tuple[int, bool]:
    """Return the exponent, and whether more digits follow it: a citation, as in `°C12` or `cm−234`."""
    text = unicodedata.normalize("NFKC", printed)
    digits = re.sub("[^0-9]", "", text)
    if re.search(DASH, text):
        return -int(digits[0]), len(digits) > 1
    if digits in ("2", "3") or (digits == "4" and printed != "4") or (digits[0] in "23" and word.endswith("m")):
        return int(digits[0]), len(digits) > 1
    return 1, True


@lru_cache(maxsize=4096)
def read_units(text: str) -> tuple[tuple[Unit, int], ...]:
    """Return the unit that `text` starts with and its length; for `mg per day`, that and then `mg`."""
    readings: list[tuple[Unit, int]] = []
    powers: dict[str, int] = {}
    tens = end = 0
    divides = is_last = False
    while not is_last and (factor := _FACTOR.match(text, end)):
        join, word, printed = factor.groups()
        if printed and _starts_range(text, factor):
            printed, is_last = None, True
        power, is_cited = _power(printed, word) if printed else (1, False)
        slash = "/" in join or "per" in join
        factors = _factors(word, bool(printed), divides or slash)
        if not (slash or power < 0 or (word not in _NOT_UNITS and (not end or _continues(powers, factors, factor)))):
            break
        if end and "per" in join:
            readings.append((_unit(powers, tens), end))
        divides = divides or slash
        for position, (name, prefix) in enumerate(factors, 1):
            own = power if position == len(factors) else 1
            own = -abs(own) if divides else own
            powers[name] = powers.get(name, 0) + own
            tens += prefix * own
        end, is_last = factor.end("word") if is_last else factor.end(), is_last or is_cited
    if not end or re.match(r"\s?/\s?[0-9]+\s?(?:h|cycles)\b", text[end:]):
        return ()
    end += text.startswith(")", end) and "(" in text[:end]
    return ((_unit(powers, tens), end), *reversed(readings))


def _unit(powers: dict[str, int], tens: int) -> Unit:
    return Unit(tuple(sorted((name, power) for name, power in powers.items() if power)), tens)


def _starts_range(text: str, factor: re.Match[str]) -> bool:
    """Whether the dash in `°C–700 °C` or `V–1.2 V` leads to a second number rather than an exponent."""
    if factor["power"].lstrip()[0] not in DASHES:
        return False
    again = rf"(?:[.,·][0-9]+)?\s?[^\s0-9]?{re.escape(factor['word'][-2:])}(?![A-Za-z]|{DASH}[0-9])"
    return factor["word"] == "%" or bool(re.match(again, text[factor.end() :]))


def _continues(powers: dict[str, int], factors: list[tuple[str, int]], factor: re.Match[str]) -> bool:
    """Whether a word after a unit belongs to it, as in `Ω cm2`, or is prose, as in `mg L-dopa` or `% H2`."""
    if factor["join"].strip(f" .{DASHES}"):
        return True
    if "percent" in powers or "degC" in powers or factor.string.startswith(("+", "-"), factor.end()):
        return False
    return factors[0][0] in ("m", "s", "hour", "K") and (factor["word"].islower() or min(powers.values()) < 0)


@lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit | None:
    """Return the unit that the whole of `text` spells, if it is one."""
    text = re.sub(r"^1\s?/", "/", text.strip())
    unit, end = next(iter(read_units(text)), (None, 0))
    return unit if unit and end == len(text) and is_known(unit) else None


def units_after(line: str, position: int) -> list[tuple[Unit, int]]:
    """Return the readings of the unit after a number, and their ends. In `5, 6 and 7 V`, all three share it."""
    if shared := _SHARED_UNIT.match(line, position):
        position = shared.end()
    return [(unit, position + length) for unit, length in read_units(line[position : position + 40])]


def units_named(text: str) -> list[Unit]:
    """Return the units that a header or caption names, as in `Power (mW cm−2)`, `T / K` or `Dose, mg`."""
    units = []
    text = f"({text})" if len(text) > 1 or text == "%" else ""  # A lone letter names a sample more often than a unit.
    for start in (opening.end() for opening in _BRACKETED.finditer(text)):
        rest = text[start : start + 40]
        for unit, end in read_units(rest)[:1]:
            if rest[end : end + 2].strip()[:1] in ")]|,;." and _is_common(unit):
                units.append(unit)
    return units


def _is_common(unit: Unit) -> bool:
    return all(name in _SPELLINGS or name in _symbols() for name, _ in unit.powers)


def is_known(unit: Unit) -> bool:
    return _is_common(unit) or _in_pint(unit) is not None


def convert(value: float, source: Unit, target: Unit) -> float | None:
    """Return `value` in the target unit, to 15 digits, or None if the units measure different things."""
    if source == target:
        return value
    if (rule := _rule(source, target)) is None:
        return None
    scale, offset = rule
    return float(f"{Decimal(repr(value)) * scale + offset:.15g}")


@lru_cache(maxsize=4096)
def _rule(source: Unit, target: Unit) -> tuple[Decimal, Decimal] | None:
    """The scale and offset of a conversion."""
    is_share = target.powers == (("percent", 1),) and len(source.powers) == 1 and source.powers[0][0] in _SHARES
    if source.powers == target.powers or is_share:
        return Decimal(1).scaleb(source.tens - target.tens), Decimal(0)
    old, new = _in_pint(source), _in_pint(target)
    registry = _registry()
    # Root units keep apart what has no dimension: an angle is not a percentage.
    if old is None or new is None or registry.get_root_units(old)[1] != registry.get_root_units(new)[1]:
        return None
    try:
        zero, one, two = (Decimal(registry.convert(Decimal(n).scaleb(source.tens), old, new)) for n in range(3))
    except (TypeError, ValueError, ArithmeticError):  # Logarithmic units, such as dBm.
        return None
    is_linear = abs(two - 2 * one + zero) <= abs(one - zero) / 10**9
    return ((one - zero).scaleb(-target.tens), round(zero, 20).scaleb(-target.tens)) if is_linear else None


@lru_cache(maxsize=4096)
def _in_pint(unit: Unit) -> Any:
    from pint import PintError

    if any(not name.isalpha() or name.lower() in ("nan", "inf", "infinity") for name, _ in unit.powers):
        return None
    try:
        return _registry().parse_units(" * ".join(f"{name} ** {power}" for name, power in unit.powers))
    except (PintError, ValueError, TypeError):
        return None


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    registry: Any = UnitRegistry(non_int_type=Decimal)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry

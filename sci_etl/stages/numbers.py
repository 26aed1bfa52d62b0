"""Numbers as journals print them: `21,3`, `1·06`, `12 388`, `–0.68`, `1.2 × 10−3`, `five`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .patterns import Pattern
from .spelling import spelled_numbers

DASHES = "-−–‐‑‒－"
DASH = f"[{DASHES}]"
_SPACES = " \xa0\u2009\u202f"
_MARKS = ".,·∙⋅"
_RAISED = rf"\s?\^\s?[({{]?[{DASHES}+]?[0-9]{{1,3}}[)}}]?|[⁻⁺]?[⁰¹²³⁴-⁹]{{1,3}}"
_NEGATIVE = rf"\s?{DASH}\s?[0-9]{{1,2}}(?![0-9]|[{_MARKS}][0-9]+[^0-9,])"
_DOT_TEN = rf"[·∙⋅]10(?:{_RAISED}|{DASH}[0-9]{{1,2}}(?![0-9]|[·∙⋅][0-9]))"
# Copied text often loses the raising, so `× 1013` is ten to the 13th.
_TIMES_TEN = rf"(?:\s?[×xX*✕]\s?|\s[·∙⋅]\s)10(?:{_RAISED}|{_NEGATIVE}|\s?[1-9][0-9]?(?![0-9]))|{_DOT_TEN}"
# The digits with their separators; then a factor of ten, or the exponent of a ten that stands alone.
_NUMERAL = Pattern(
    rf"([0-9](?:(?<![A-Za-z^].)(?<![A-Za-z]{DASH}.)(?<!0)[0-9]{{0,2}}(?:[{_SPACES}'’][0-9]{{3}}(?![0-9]))+|[0-9]*)"
    rf"(?:(?!{_DOT_TEN})[{_MARKS}][0-9]+)*)"
    rf"(?:({_TIMES_TEN}|[eE][{DASHES}+]?[0-9]{{1,3}}(?![0-9A-Za-z]))"
    rf"|(?<=10)(?<![0-9{_MARKS}]10)({_RAISED}|{DASH}(?:10|[1-9])(?![0-9]|[{DASHES}{_MARKS}][0-9])))?"
)
# A factor that a number shares with the next, as in `(1.2 ± 0.1) × 10^3`, or one in words.
_SCALE = Pattern(
    rf"(?:\s?(?:±|{DASH}|to|and)\s?[0-9][0-9{_MARKS}]*?)?\)?(?:({_TIMES_TEN})|[ -](thousand|million|billion|trillion))"
)
_SCALE_WORDS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_GROUPED = Pattern(r"[0-9]{1,3}(?:(?:,[0-9]{3})+(\.[0-9]+)?|(?:\.[0-9]{3})+(,[0-9]+)?)")
_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻·∙⋅" + DASHES, "0123456789-..." + "-" * len(DASHES), _SPACES + "'’")
_CITATION = Pattern(rf"\[ ?[1-9][0-9]{{0,2}}(?: ?[{DASHES},] ?[1-9][0-9]{{0,2}})* ?\]")
_BEFORE_POINT = f" ([=<>≤≥±~|{DASHES}"
_PREFIXES = ("pH", "ca.", "approx.", "USD", "EUR")
_LABELS = ("fig", "figs", "figure", "table", "eq", "equation", "ref", "refs", "section")
_IN_PROSE = Pattern(
    rf"(?<=[a-z] ){''.join(f'(?<!{label} )' for label in _LABELS)}[0-9]++(?:\.[0-9]{{1,2}}+)?+"
    rf"(?=%|[.,](?: |$)| (?!to|and|x|{'|'.join(_SCALE_WORDS)})[a-zμ°%])",
    re.IGNORECASE,
)

_DECIMAL_COMMA = Pattern(r",(?:(?<=[^0-9,.]0,)[0-9]|(?<=[0-9],)[0-9]{1,2}(?= ?[%±°]| [^\W\d_]| \||\.(?![0-9])))")
_DECIMAL_POINT = Pattern(r"[ (=<>−–-](?:0[.·][0-9]|[0-9]+[.·][0-9]{1,2}(?![0-9]|\.[0-9])|[0-9]+,[0-9]{3}[,.][0-9])")

UsesComma = Callable[[], bool]
"""Says whether the paper's decimal mark is a comma. It is called only for a form such as `1,037`."""


@dataclass(slots=True)
class Number:
    value: float
    start: int
    end: int
    doubt: str = ""
    """Why the text may mean another value."""


def uses_decimal_comma(text: str) -> bool:
    """Settle a paper's decimal mark from the numbers that can be read in only one way."""
    commas = sum(_weight(text, comma.start(), comma.end()) for comma in _DECIMAL_COMMA.finditer(text))
    return commas >= 1 and commas > sum(1 for _ in _DECIMAL_POINT.finditer(text))


def _weight(text: str, comma: int, end: int) -> float:
    """How far digits around a comma speak for decimal commas. Lists such as `shown12,13` or `groups 1,2` don't."""
    before = text[max(0, comma - 8) : comma]
    lead = before.rstrip("0123456789")
    if lead[-1:] not in " \n(=<>±−" or lead.endswith((". ", ", ")):
        return 0
    whole, fraction = int(before[len(lead) :]), int(text[comma + 1 : end])
    if not 0 < whole < fraction or text[end : end + 2].strip().startswith(("%", "±", "°")):
        return 1
    return 0 if fraction == whole + 1 else 0.5


def significant_digits(value: float) -> str:
    return repr(abs(value)).partition("e")[0].replace(".", "").strip("0") or "0"


def without_marks(text: str) -> str:
    """Text in which a number's digits stand together, however it is printed."""
    for mark in _MARKS + _SPACES + "’":
        text = text.replace(mark, "")
    return text


def find_number(line: str, value: float, uses_comma: UsesComma) -> list[Number]:
    """Return each place where `line` prints `value`, whole and with its sign."""
    written = repr(abs(value)).removesuffix(".0")
    start = line.find(written)
    # Most numbers stand in a sentence just as Python writes them, and need none of the rules below.
    plain = value > 0 and start > 0 and _IN_PROSE.match(line, start)
    if plain and plain[0] == written and line.find(written, start + 1) < 0:
        return [Number(value, start, plain.end())]
    digit = written.lstrip("0.")[:1]
    found = [
        number
        for numeral in _NUMERAL.finditer(line)
        if digit in numeral[1]
        for number in _read(line, numeral, uses_comma)
        if number.value == value
    ]
    if not found and value == int(value):
        return [Number(*spelled) for spelled in spelled_numbers(line) if spelled[0] == value]
    return found


def read_numbers(text: str, uses_comma: UsesComma) -> list[Number]:
    """Return the numbers in digits in `text`, in order. One that has two readings comes twice."""
    return [number for numeral in _NUMERAL.finditer(text) for number in _read(text, numeral, uses_comma)]


def _read(line: str, numeral: re.Match[str], uses_comma: UsesComma) -> Iterator[Number]:
    digits, power, power_of_ten = numeral.groups()
    start, end = numeral.span()
    if len(digits) > 40 or ("[" in line and _is_citation(line, start)):
        return
    if line[start - 1 : start] == "." and digits.isdigit() and line[max(0, start - 2) : start - 1] in _BEFORE_POINT:
        digits, start = "0." + digits, start - 1
    sign, start = _sign(line, start, end)
    if sign is None:
        return
    if power_of_ten:
        yield Number(float(f"{sign}1e{_exponent(power_of_ten)}"), start, end)
    elif (plain := digits if digits.isdigit() else _plain(digits, uses_comma)) is None:
        yield from _parts(numeral, ",", sign, start)
    elif power:
        yield Number(float(f"{sign}{plain}e{_exponent(power)}"), start, end)
    elif scale := _SCALE.match(line, end):
        yield Number(float(f"{sign}{plain}e{_exponent(scale[1]) if scale[1] else _SCALE_WORDS[scale[2]]}"), start, end)
        if scale[2] or " and " in scale[0]:
            yield Number(float(sign + plain), start, scale.end(), "scaled")
    else:
        yield Number(float(sign + plain), start, end)
        if digits == "10" and (tiny := re.match("−[1-9][0-9](?![0-9])", line[end : end + 4])):
            yield Number(float(f"{sign}1e{_exponent(tiny[0])}"), start, end + 3)
        if " " in digits and _is_among_numbers(line, start, end):
            yield from (replace(part, doubt="ambiguous") for part in _parts(numeral, " ", sign, start))


def _exponent(power: str) -> int:
    digits = re.sub("[^-0-9]", "", power.translate(_PLAIN))
    return int(digits.removeprefix("10") if re.match(r"\s?[×xX*✕·∙⋅]", power) else digits)


def _plain(digits: str, uses_comma: UsesComma) -> str | None:
    """Return the digits as Python writes them, or None if they are not one number."""
    whole, _, fraction = digits.partition(".")
    if whole.isdigit() and fraction.isdigit() and len(fraction) != 3:
        return digits
    text = digits.translate(_PLAIN)
    marks = text.count(".") + text.count(",")
    grouped = None if digits[0] == "0" else _GROUPED.fullmatch(text)
    if marks <= 1:
        if grouped and text == digits and ("," in text) != uses_comma():
            return without_marks(text)
        return None if re.match("[0-9]{4,},[0-9]{4}", text) else text.replace(",", ".")
    if not grouped:
        return None
    fraction = grouped[1] or grouped[2] or ""
    return without_marks(text.removesuffix(fraction)) + "." + fraction[1:]


def _parts(numeral: re.Match[str], separator: str, sign: str, start: int) -> Iterator[Number]:
    """The members of a list that is printed like one number: `0.5,0.7`, or a table's `120 345`."""
    end = numeral.start() - 1
    for part in numeral[1].split(separator):
        end += len(part) + 1
        if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", plain := part.translate(_PLAIN)):
            yield Number(float(sign + plain), start, end)
        sign, start = "", end + 1


def _is_among_numbers(line: str, start: int, end: int) -> bool:
    before, after = line[max(0, start - 2) : start], line[end : end + 2]
    return bool(re.fullmatch("[0-9] ", before) or re.fullmatch(" [0-9]", after))


def _is_letter(char: str) -> bool:
    """Chinese, Japanese and Korean put numbers right next to words."""
    return char.isalpha() and char < "\u2e80"


def _sign(line: str, start: int, end: int) -> tuple[str | None, int]:
    """Return "-" or "" and the start with the sign; None for digits in a name, an exponent, a label or a citation."""
    before = line[max(0, start - 12) : start]
    last = before[-1:]
    if not last or last == " ":
        before = before.rstrip()
        if before[-1:] in DASHES and _ends_with_minus(before):
            if _is_letter(before[-2:-1]):
                return None, start
            return ("", start) if before[:-1].rstrip()[-1:].isdigit() else ("-", start - 2)
        return (None if before.rpartition(" ")[2].strip("(.").lower() in _LABELS else ""), start
    if last in DASHES:
        return _after_dash(line, before[:-1], start, end)
    if _is_letter(last) or last in ".^_" or (last == "," and _is_letter(before[-2:-1])):
        return ("" if before.endswith(_PREFIXES) or (last == "x" and before[-2:-1].isdigit()) else None), start
    return (None if before.endswith(("^{", "^(", "^+")) else ""), start


def _is_citation(line: str, start: int) -> bool:
    """`as shown [7, 9–12]` cites, but `aged 45 [30–60]` does not."""
    opening = line.rfind("[", max(0, start - 30), start)
    brackets = opening > 1 and _CITATION.match(line, opening)
    return bool(brackets and brackets.end() > start and not re.search(r"[0-9|]\s?\S{0,6}\s?$", line[:opening][-9:]))


def _ends_with_minus(before: str) -> bool:
    return before.endswith("−") or before[:-1].rstrip().endswith(("=", "(", "<", ">", "|", "[", " to", " of", " was"))


def _after_dash(line: str, before: str, start: int, end: int) -> tuple[str | None, int]:
    last = before[-1:]
    if last.isdigit() or (last and last in "%‰°′″") or before.lower().endswith("sub"):
        return "", start
    if last == "-":
        return ("", start) if line[start - 1] == "-" else ("-", start - 1)
    if not (_is_letter(last) or last in ("^", ")") or before.endswith(("^{", "^("))):
        return "-", start - 1
    if re.search(r"(?:^|\s)(?:to|of|and|was|CI)$", before):
        return "-", start - 1
    # `500 °C–700 °C` is a range, but `5 cm−2` and `IL-6` hold no number of their own.
    unit = re.search(r"[0-9]\s?[^\s0-9]{0,3}([^\s0-9])$", before)
    is_range = unit and re.match(rf"\s?[^\s0-9]{{0,3}}{re.escape(unit[1])}(?![A-Za-z])", line[end : end + 6])
    return ("" if is_range else None), start

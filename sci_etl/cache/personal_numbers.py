"""Tells phone, card, bank and national id numbers from the numbers of science."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib import import_module

_SPACES = re.compile("[\xa0\u2007\u2009\u202f]")
_DASHES = re.compile("[\u2010-\u2013\u2212]")

# A number that stands alone: no part of a decimal, a DOI, an identifier or a longer run of numbers.
_START = r"(?=\d)(?<![\w./+-])(?<!\d[ ,:])"
_END = r"(?![\w%]|[ .,/-]\d)"

_NAMES = {
    "a phone number": (
        r"(?:tele|cell)?phones?|t[eé]l(?:[eé]fono?e?|éphone)?|fax|mobile|whatsapp|call|contact[ _]?number"
    ),
    "a bank account number": r"bank[ _]?account|account[ _]?(?:number|no)|acct|iban|routing[ _]?number",
    "a national id number": (
        r"ssn|social[ _]?(?:security|insurance)|national[ _]?(?:id(?:entity|entification)?|insurance)"
        r"|(?:id|identity)[ _]?card|tax(?:payer)?[ _]id(?:entification)?[ _]number|aadhaa?r|pesel|personnummer"
        r"|(?:passport|nhs|dni|bsn)[ _]?(?:number|no)|passport(?=\W{0,4}:)"
    ),
}
_LINK = r"(?:\s{1,40}+|[\"'_.,:=#\[]|(?i:numbers?|no|nr|is|was|at|on|me|us|her|him|them|value|text)){0,14}+"
_NAMED = re.compile(
    # The name may end a key such as "home_phone" or "homePhone", but no word such as "microphone".
    r"(?=[A-Za-z])(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:"
    + "|".join(f"({name})" for name in _NAMES.values())
    + rf")(?P<link>{_LINK})"
    r"(?P<number>(?:[A-Z]{1,2} ?|\+)?(?:\d{1,3} ?)?(?:\(\d{1,5}\) ?)?\d{1,20}+(?:[ ./-]\d{1,12}+){0,7}+)(?![\d%])"
)
_QUANTITY = re.compile(
    r"""(?x)
      (?:19|20)\d\d (?:[ /-](?:19|20)\d\d)+                     # years
    | (?:19|20)\d\d [./-]\d\d? [./-]\d\d? | \d\d?[./-]\d\d?[./-](?:19|20)\d\d   # a date
    | \d+\.\d+ | 10\.\d{4,}/.* | \d+-\d\d-\d                    # a decimal, a DOI, a CAS number
    | (?=.*\.) (?=.*[ /-]) (?!\+|\().*                          # decimals in a row or a range
    | [1-9]\d{0,2}0{5,}                                         # a round count
    """
)
_TABLE_ROW = re.compile(r"[1-9]\d{0,2}(?: \(?\d{1,3}\)?)+")

_INTERNATIONAL = re.compile(
    r"\+(?<![\w+]\+)[1-9]\d{0,14}+"
    r"(?:(?:\.\d{1,4}+){2,5}+|(?:(?:[ -]|\) ?| ?\()\d{1,12}+){0,7}+)(?![\d%]|[.,]\d)"
)
_CARD = re.compile(
    rf"{_START}(?:\d{{13,19}}|\d{{4}}([ -])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}}))"
    rf"(?:{_END}|(?= \d\d/\d\d))"  # The expiry date may follow.
)
_ISSUER = re.compile(r"(?:4\d|5[1-5]|35|6[245])\d{14}|6011\d{12}|3[47]\d{13}")
_CARD_NAME = re.compile(r"(?i)card|visa|amex|credit|debit")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_SSN = re.compile(rf"{_START}(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}(?![\w-]|[./]\d)")
_CATALOGUE = re.compile(r"(?i)\b(?:cat|catalog(?:ue)?|lot|grant|project|protocol|approval|product)(?![a-z])")
# Ids whose printed form and check digits leave no doubt, by their module in python-stdnum.
_CHECKED_IDS = {
    "br.cpf": re.compile(rf"{_START}\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d{_END}"),
    "ch.ssn": re.compile(rf"{_START}756\.\d{{4}}\.\d{{4}}\.\d\d{_END}"),
    "cn.ric": re.compile(rf"{_START}\d{{6}}(?:19|20)\d{{9}}[\dX]{_END}"),
}


def personal_numbers(text: str) -> Iterator[str]:
    """The kind of each personal number in `text`."""
    if not text.isascii():
        text = _DASHES.sub("-", _SPACES.sub(" ", text))
    if any(map(_is_card, _CARD.finditer(text))):
        yield "a card number"
    if any(map(_is_iban, _IBAN.findall(text))):
        yield "a bank account number"
    if _has_national_id(text):
        yield "a national id number"
    if any(map(_is_international_phone, _INTERNATIONAL.findall(text))):
        yield "a phone number"
    for match in filter(_is_what_it_is_named, _NAMED.finditer(text)):
        yield next(kind for kind, name in zip(_NAMES, match.groups(), strict=False) if name)


def _digits(number: str) -> str:
    return "".join(filter(str.isdecimal, number))


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _is_valid(kind: str, number: str, **options: bool) -> bool:
    return bool(import_module(f"stdnum.{kind}").is_valid(number, **options))


def _is_what_it_is_named(match: re.Match[str]) -> bool:
    number = match["number"]
    # Science has variant calls, mobile ions and contact numbers too, so those names need a number of full length.
    shortest = 9 if match[0].lower().startswith(("call", "mobile", "contact")) else 6 if number[0].isalpha() else 7
    if len(_digits(number)) < shortest or _QUANTITY.fullmatch(number):
        return False
    # "Telephone 120 135 142" is a row of a table; "Telephone: 612 345 678" is not.
    return bool(match["link"].strip()) or not _TABLE_ROW.fullmatch(number)


def _is_international_phone(number: str) -> bool:
    if len(_digits(number)) < 9:
        return False
    import phonenumbers

    try:
        parsed = phonenumbers.parse(number)
    except phonenumbers.NumberParseException:
        return False
    if _TABLE_ROW.fullmatch(number[1:]):
        return phonenumbers.is_valid_number(parsed)
    return phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE


def _is_card(match: re.Match[str]) -> bool:
    digits = _digits(match[0])
    plausible = _CARD_NAME.search(_before(match)) or (
        _ISSUER.fullmatch(digits) and not digits.endswith("00000") and not _is_series(match[0])
    )
    return bool(plausible) and digits[0] in "23456" and _is_valid("luhn", digits)


def _is_series(number: str) -> bool:
    """Whether the groups read as four measurements: all different, and in order or of a size."""
    groups = number.split()
    if len(set(groups)) < 4 or any(group.startswith("0") for group in groups):
        return False
    return sorted(groups) in (groups, groups[::-1]) or int(max(groups)) < 2 * int(min(groups))


def _is_iban(candidate: str) -> bool:
    # A word in capitals may follow the number, and pass for its last groups.
    groups = candidate.split()
    return any(_is_valid("iban", "".join(groups[:end]), check_country=False) for end in range(len(groups), 0, -1))


def _has_national_id(text: str) -> bool:
    return any(not _CATALOGUE.search(_before(match)) for match in _SSN.finditer(text)) or any(
        _is_valid(kind, number) for kind, pattern in _CHECKED_IDS.items() for number in pattern.findall(text)
    )

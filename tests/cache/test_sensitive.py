import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl.cache.sensitive import find_sensitive

# Secrets are put together here, so that no scanner takes this file for a leak.
NOISE = "x7Qp2Lm9" * 6
VISA = "4111" + " 1111" * 3

SENSITIVE = {
    "an email address": [
        "Write to a.author@example.org.",
        "A.Author+lab@Dept.Example.org",
        "AUTHOR@EXAMPLE.ORG",
        "{a,b}@example.org",
        "andré@example.org",
        "author@lab.example",
    ],
    "a phone number": [
        "+1 202 555 0143",
        "+1 (555) 123-4567",
        "+12025550143",
        "+1.202.555.0143",
        "(+44) 20 7946 0958",
        "+44 (0)20 7946 0958",
        "+44\xa07700\xa0900123",
        "+33 1 99 00 12 34",
        "Tel.: 020 7946 0958",
        "Phone (202) 555-0143",
        "Her phone number is 202.555.0143.",
        "Fax: 202‑555‑0143",
        "call us at 202-555-0143",
    ],
    "a card number": [
        VISA,
        VISA.replace(" ", "-"),
        VISA.replace(" ", ""),
        "4242 " * 4,
        "3782 822463" + " 10005",
        "card 2223 0031" + " 2200 3222",
        f"card {VISA} 12/29",
    ],
    "a bank account number": [
        "GB82 WEST 1234" + " 5698 7654 32",
        "DE8937040044" + "0532013000",
        "BE68 5390 0754" + " 7034 BIC",
        "bank account no. 12345678",
    ],
    "a national id number": [
        "123-45" + "-6789",
        "SSN 123456789",
        "National Insurance number QQ 12 34 56 C",
        "NHS number 943 476 5919",
        "passport no. X1234567",
        "390.533" + ".447-05",
    ],
    "an API key": [
        "sk-" + NOISE,
        "sk-" + "proj-Ab_c-" + NOISE,
        "sk-" + "ant-api03-" + NOISE,
        "ghp" + "_" + NOISE[:36],
        "hf" + "_" + "aBcD" * 9,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "AIza" + NOISE[:35],
        "xoxb" + "-1234567890-" + NOISE,
        "NCBI_API_KEY=" + "0a1b" * 9,
    ],
    "an access token": ["eyJ" + NOISE + ".eyJ" + NOISE + "." + NOISE, "Bearer " + NOISE, "?token=" + NOISE],
    "a private key": ["-----BEGIN " + kind + "PRIVATE KEY-----\n" + NOISE for kind in ("", "RSA ", "OPENSSH ")],
    "a password in a URL": [
        "postgres://reader:" + "opensesame@db.example.org/trials",
        "redis://:" + "opensesame@localhost",
        "https://example.org/?user=a&pass" + "word=opensesame",
    ],
    "a password": ["The pass" + "word is sesame42"],
}

SCIENCE = [
    *("10.1016/S0140-6736(17)31869-X", "10.1000/4111111111111111", "https://example.org:8080/a@b"),
    *("0000-0002-1825-0097", "0009-0001-2345-6789", "ISBN 978-0-306-40615-7", "ISSN 1471-2180", "PMID 29768149"),
    *("CAS 7732-18-5", "CPF 2921-88-2", "EC 2.7.11.1", "EC 231-791-2", "JCPDS card no. 21-1272"),
    *("NCT01234567", "ISRCTN12345678", "EudraCT 2004-001234-56", "CRD42020123456", "ACTRN12612000123456"),
    *("NM_001301717.2", "GCA_000001405.29", "ENSG00000139618", "rs121913529", "c.1234+5678901G>A", "tax_id: 2697049"),
    *("SK-N-SH", "SK-MEL-28-derived-extracellular-vesicles", "sk-n-sh-immunohistochemistry", "TEL-AML1 1234567"),
    *("AKIAGLKDEVRSTNPQWYHM", "BSYNRYMUTXBXSQ-UHFFFAOYSA-N", "ACGT" * 20, "sha256 " + "9f86d081" * 8),
    *("Cu@ZnO", "Fe3O4@SiO2.The", "Au@Pt.Co", "Fe3O4@SiO2.nH2O", "Pd@MOF.in", "mAP@0.5", "1.2 W@800.5K"),
    *("0.4111111111111111", "0,4111111111111111", "4111111111111111.5", "+12.025550143", "6.02e+23", "+1 234 567"),
    *("+44.2079 -46.0958", "2020-01-15T10:30:00+01:00", "15.01.2020", "by phone on 2020-01-15", "phone 2010-2015"),
    *("202-555-0143", "12 " + VISA + " 17", "4000 4100 4200 4305", "2019 2020 2021 2022", "4500000000000000"),
    *("Telephone 120 135 142", "Mobile phone 1234 (56.7) 89", "Telephone 12.5 13.75 14.25", "microphone 2025550143"),
    *("SSN 120 135 142", "Cat. no. 123-45-6789", "grant 075-15-2021-1234", "a private key is 256 bits long"),
    *("Password: required", "token: 2-methyl-4-chlorophenoxyacetic", "risk-stratification2020abcdefghijkl"),
]


def forms(text):
    """The text as prose, as JSON with and without escapes, after a line break, and as JSON within JSON."""
    answer = {"entities": [{"value": text, "evidence": [3]}]}
    escaped = '"' + "".join(f"\\u{ord(character):04x}" for character in text) + '"'
    plain = json.dumps(answer, ensure_ascii=False)
    return [text, plain, json.dumps(answer).replace("/", "\\/"), escaped, json.dumps("a\n" + text), json.dumps(plain)]


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in SENSITIVE.items() for text in texts])
def test_personal_data_and_secrets_are_named_by_kind(kind, text):
    assert {find_sensitive(form) for form in forms(text)} == {kind}


@pytest.mark.parametrize("text", SCIENCE)
def test_science_is_clean(text):
    assert {find_sensitive(form) for form in forms(text)} == {""}


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"phone": "202-555-0143"}, "a phone number"),
        ({"contactPhone": 2025550143}, "a phone number"),
        ({"phone_numbers": ["612 345 678"]}, "a phone number"),
        ({"type": "phone", "value": "202 555 0143"}, "a phone number"),
        ({"account_number": "12345678"}, "a bank account number"),
        ({"national_id": "12345678Z"}, "a national id number"),
        ({"api_key": "0a1b" * 8}, "an API key"),
        ({"password": "sesame42"}, "a password"),
        ({"phone": None, "cells": 2025550143}, ""),
        ({"mode": "phone", "participants": 1234567}, ""),
        ({"mobile_phone_users": 1234567}, ""),
        ({"cell_number": 2345678, "variants_called": 1234567, "contact_number": 1234567}, ""),
        ({"password": None, "n": 12}, ""),
    ],
)
@pytest.mark.parametrize("layout", [{}, {"indent": 4}, {"separators": (",", ":")}])
def test_a_key_says_what_its_value_is(answer, kind, layout):
    assert find_sensitive(json.dumps({"entities": [answer]}, **layout)) == kind


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False) | st.integers(-99_999, 99_999), min_size=5))
def test_rows_of_numbers_are_clean(numbers):
    assert find_sensitive(json.dumps(numbers)) == ""
    assert find_sensitive(" ".join(map(str, numbers))) == ""


@pytest.mark.parametrize("filler", ["a", "1", "1 ", "\\", "a@", "a.", "://a:", "sk-", "eyJ", "+1 ", "tel ", "\ud800"])
def test_the_end_of_a_long_and_repetitive_answer_is_checked(filler):
    assert find_sensitive(filler * 20_000 + " phone: 202-555-0143") == "a phone number"


def test_a_clean_answer_loads_no_library():
    script = (
        "import sys; from sci_etl.cache.sensitive import find_sensitive;"
        "find_sensitive('NCT01234567 reached +21.3%'); print({'stdnum', 'phonenumbers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sci_etl.stages.numbers import find_number, read_numbers, uses_decimal_comma

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def holds(text, value):
    return bool(find_number(text, value, lambda: uses_decimal_comma(text)))


@pytest.mark.parametrize(
    ("text", "value", "never"),
    [
        ("It reached 21,3 %.", 21.3, [21, 3, 213]),
        ("HR 1·06 (95% CI 0·98–1·15)", 1.06, [1, 6, 106, -1.15]),
        ("RR 1·10–1·25", 1.1, [0.1, 1, 10]),
        ("a ratio of 1·037", 1.037, [1037]),
        ("of 12 388 patients", 12388, [12, 388]),
        ("of 12\u2009388·5 years", 12388.5, [388.5]),
        ("r = –0.68", -0.68, [0.68]),
        ("r = − 0.68", -0.68, [0.68]),
        ("(-0.68)", -0.68, [0.68]),
        ("from −0.9 to −0.2", -0.2, [0.2, 0.9]),
        ("CI −0.9–−0.2", -0.2, [0.2]),
        ("A | 0.5 | –0.68", -0.68, [0.68]),
        ("at 600–800 °C", 800, [-800]),
        ("at 600 - 800 °C", 800, [-800]),
        ("at 600 °C–800 °C", 800, [-800]),
        ("5%-10% of them", 10, [-10]),
        ("the cells—21 in all—failed", 21, [-21]),
        ("1.2 × 10−3 S", 0.0012, [1.2, 10, 3, -3, 0.001]),
        ("1.2×10^-3 S", 0.0012, [1.2, 10, 3, -3]),
        ("1.2 x 10⁻³ S", 0.0012, [1.2, 10]),
        ("1,2 × 10–3 S", 0.0012, [1.2]),
        ("1.2·10^-3 S", 0.0012, [1.2, 1.210]),
        ("1.2E-03 S", 0.0012, [1.2, 3]),
        ("1.39 × 1013 m−3", 1.39e13, [1.39, 1013, 3, -3]),
        ("(1.2 ± 0.1) × 10−3 S", 0.0012, [1.2, 0.1]),
        ("1.2–3.4 × 10^5 cells", 120000, [1.2, 3.4]),
        ("about 10^-3 S", 0.001, [10, 3, -3]),
        ("about 10−6 S", 1e-6, [10, 6, -6]),
        ("a 5 × 10 mm chip", 10, [50]),
        ("1.2 million people", 1_200_000, [12]),
        ("p < .05", 0.05, [5]),
        (".05 is the limit", 0.05, [5]),
        ("It was 121.35.", 121.35, [21.3, 121, 35, 121.3, 21.35]),
        ("It was 21.30%", 21.3, [21]),
        ("It had 1,037 cells", 1037, [1.037, 37, 1]),
        ("It had 1,234,567.5 cells", 1234567.5, [234, 1.234]),
        ("Eram 1.234.567,5 casos", 1234567.5, [234]),
        ("Foi 1,037 V, com 21,3% e 0,5 mg", 1.037, [1037]),
        ("Foram 1.037 casos, com 21,3% e 0,5 mg", 1037, [1.037]),
        ("As shown12,13 and in [4,5] and (6,7), 1,037 cells failed.", 1037, [1.037, 12, 12.13]),
        ("In groups 1,2 and figures 3,5 there were 1,037 cells.", 1037, [1.037]),
        ("a slope of – 0.68", -0.68, [0.68]),
        ("x = 0.5,0.7 and 0.9", 0.7, [0.57]),
        ("MAPbI3 gave 20 mA cm−2 and IL-6 rose", 20, [3, 2, -2, 6, -6]),
        ("Sr0.5Ba0.5O3 at 20 mA/cm^2", 20, [0.5, 5, 2, 3]),
        ("CO2 100 ppm", 100, [2100]),
        ("Table 2 and Fig. 7 show 9 cells", 9, [2, 7]),
        ("As shown [7, 9–12] and [4], 45 [30–60] did", 30, [7, 9, 12, 4]),
        ("at 1354 cm− 1 here", 1354, [1, -1]),
        ("at pH7.4", 7.4, []),
        ("共有388名患者", 388, []),
        ("Five cells", 5, []),
        ("twenty-five cells", 25, [20, 5]),
        ("Two hundred and six cells", 206, [2, 6, 200]),
        ("often in one-third of 4", 4, [10, 1]),
        ("a zero reading", 0, []),
        ("a reading of 0.00", 0, []),
    ],
)
def test_a_number_matches_whole_as_printed(text, value, never):
    assert holds(text, value)
    assert [other for other in never if holds(text, other)] == []


@seeded
@given(
    st.decimals(min_value=-(10**7), max_value=10**7, places=2),
    st.sampled_from([(",", "."), (" ", "·"), (" ", ","), (".", ","), ("", "."), ("\u202f", ".")]),
    st.sampled_from("-−–"),
)
def test_any_printing_matches_its_value_and_no_neighbour(value, marks, minus):
    printed = f"{value:,}".translate(str.maketrans({",": marks[0], ".": marks[1], "-": minus}))
    text = f"The mean was {printed} in all."
    assert holds(text, float(value))
    others = {-value, value * 10, value / 10, value + 1, round(value), value % 1000} - {value}
    assert not any(holds(text, float(other)) for other in others)


PIECES = [*" .,·−-–×x^e±()[]%⁻³V", " ", "of ", "Table ", "10", "5", "0", "037", "2.5", " million", " to ", " mm"]


@settings(seeded, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from([5, 10, 2.5, 5.037]), st.booleans())
def test_looking_for_a_number_agrees_with_reading_them_all(pieces, value, has_commas):
    text = "".join([*pieces[:2], f"of {value}", *pieces[2:]])
    is_read = value in [number.value for number in read_numbers(text, lambda: has_commas)]
    assert bool(find_number(text, value, lambda: has_commas)) == is_read


@pytest.mark.parametrize(
    ("text", "value", "flag"),
    [
        ("It gave >1.5 in all.", 1.5, "bound (>1.5)"),
        ("It gave ≤ 20 in all.", 20, "bound (≤ 20)"),
        ("It gave more than 20 in all.", 20, "bound (more than 20)"),
        ("It gave up to about 20 in all.", 20, "bound (up to about 20)"),
        ("It had at least five in all.", 5, "bound (at least five)"),
        ("A sub-500-nm film.", 500, "bound (sub-500)"),
        ("They were 65 years or older.", 65, "bound (65 years or older)"),
        ("It ran at 600–800 °C.", 600, "range (600–800)"),
        ("It ran at 600-800 °C.", 800, "range (600-800)"),
        ("It ran at 600 °C–800 °C.", 800, "range (600 °C–800)"),
        ("It ran at 600 °C–800 °C.", 600, "range (600 °C–800)"),
        ("It gave 5 mg-20 mg.", 5, "range (5 mg-20)"),
        ("It ran from 600 to 800 °C.", 800, "range (from 600 to 800)"),
        ("It lay between 0.5 V and 0.7 V.", 0.5, "range (between 0.5 V and 0.7)"),
        ("It lay between five and ten.", 5, "range (between five and ten)"),
        ("It took two to three weeks.", 3, "range (two to three)"),
        ("HR 1·06 (0·98–1·15)", 0.98, "range (0·98–1·15)"),
        ("HR 1.06 (95% CI 0.98, 1.15)", 1.15, "range (0.98, 1.15)"),
        ("It gave 18.2 ± 0.3 in all.", 0.3, "uncertainty (± 0.3)"),
        ("It cost 1.2 million in all.", 1.2, "scaled (1.2 million)"),
        ("A 120 345 210 17", 345, "ambiguous (345)"),
        ("HR 1·06 (0·98–1·15)", 1.06, None),
        ("It gave 18.2 ± 0.3 in all.", 18.2, None),
        ("It gave about 20 in all.", 20, None),
        ("We gave 5 mg to 20 patients.", 5, None),
        ("It gave 5 and 7 in all.", 7, None),
        ("It gave 850 mW cm−2 at 700 °C.", 850, None),
        ("Moreover 20 failed.", 20, None),
    ],
)
def test_a_bound_or_a_range_is_flagged_as_written(extract, text, value, flag):
    (row,) = extract("{x: number}", text, {"x": value, "evidence": [1]}).rows
    assert list(row.flags) == ([f"x: {flag}"] if flag else [])


@pytest.mark.parametrize(
    ("given_value", "value"),
    [("21.3", 21.3), ("21,3 %", 21.3), ("21.3 ± 0.2", 21.3), (">21.3", 21.3), ("five", 5), ("1,037", 1037)],
)
def test_a_number_may_come_as_a_string(extract, given_value, value):
    (row,) = extract("{x: number}", "Of 1,037 cells, five gave 21.3%.", {"x": given_value, "evidence": [1]}).rows
    assert row.values == {"x": value}


@pytest.mark.parametrize("printed", ["1.037", "1,037", 1.037])
def test_a_paper_with_decimal_commas_takes_the_models_decimal_point(extract, printed):
    (row,) = extract("{x: number}", "Foi 1,037 V.\nCom 21,3% e 0,5 mg.", {"x": printed, "evidence": [1]}).rows
    assert row.values == {"x": 1.037}


@pytest.mark.parametrize("value", ["5 and 7", "high", True, [5], float("nan"), float("inf"), 10**400, "1e999"])
def test_what_is_not_one_number_is_unverified(extract, value):
    found = extract("{x: number}", "It gave 5 and 7.", {"x": value, "evidence": [1]}, {"x": 7, "evidence": [1]})
    assert [row.values for row in found.rows] == [{"x": 7}]
    assert "number" in found.unverified[0].problem


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")
@pytest.mark.parametrize("name", ["lancet-S014067361731869X.pdf", "lancet-respir-2014.pdf"])
def test_mid_dots_in_real_papers_are_decimal_marks(name):
    from pypdfium2 import PdfDocument

    text = "\n".join(page.get_textpage().get_text_range() for page in PdfDocument(CORPUS / "pdf" / name))
    found = list(re.finditer(r"(?<![\w·])(?<!\d )(\d+)·(\d+)(?![\w·])", text))
    assert len(found) > 100
    for decimal in found:
        around = text[max(0, decimal.start() - 2) : decimal.end()]
        value = float(f"{decimal[1]}.{decimal[2]}")
        assert holds(around, value) != holds(around, -value) or value == 0, around
        assert not holds(around, value * 10 ** len(decimal[2])) or value == 0, around

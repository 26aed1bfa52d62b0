import subprocess
import sys

import pytest

from sci_etl.papers.paper import Layout, Paper


@pytest.fixture
def check(extract):
    def run(unit, paper, given, evidence=(1,), more=""):
        fields = f"{{x: {{type: number, unit: '{unit}', {more}}}}}"
        found = extract(fields, paper, {"x": given, "evidence": evidence})
        (row,) = found.rows + found.unverified
        return row

    return run


@pytest.mark.parametrize(
    ("unit", "printed", "value"),
    [
        *[
            ("W/cm^2", f"850 {spelling}", 0.85)
            for spelling in ["mW cm−2", "mW/cm2", "mW·cm–2", "mWcm-2", "mW cm^-2", "mW cm⁻²", "mW/cm²", "mW per cm2"]
        ],
        ("mW cm-2", "1.13 W cm−2", 1130),
        ("mA/cm^2", "245 A m−2", 24.5),
        ("mA/cm**2", "−0.3 A/cm2", -300),
        ("S/cm", "1.2 × 10−3 Scm−1", 0.0012),
        ("ohm cm^2", "150 mΩ·cm2", 0.15),
        ("mAh/g", "0.2 Ah g−1", 200),
        ("W/(m K)", "1.5 W m−1 K−1", 1.5),
        ("W/(m*K)", "1.5 W/mK", 1.5),
        ("K", "800 °C", 1073.15),
        ("K", "800oC", 1073.15),
        ("K", "25 ℃", 298.15),
        ("°C", "273.16 K", 0.01),
        ("degC", "212 °F", 100),
        ("°C", "37 degrees Celsius", 37),
        ("K/s", "6 °C/min", 0.1),
        ("%", "21,3 %", 21.3),
        ("percent", "5 wt%", 5),
        ("%", "500 ppm", 0.05),
        ("nm", "1.1 µm", 1100),
        ("nm", "0.07 μm", 70),
        ("nm", "3 Å", 0.3),
        ("h", "90 min", 1.5),
        ("days", "three weeks", 21),
        ("years", "18 months", 1.5),
        ("mg/kg/day", "5 mg kg−1 d−1", 5),
        ("mM", "0.5 mol/L", 500),
        ("kg/ha", "2 t ha−1", 2000),
        ("V", "5 millivolts", 0.005),
        ("IU/L", "4 mIU/mL", 4),
        ("1/s", "6 min−1", 0.1),
    ],
)
@pytest.mark.parametrize("drops_unit", [False, True])
def test_code_converts_from_the_printed_unit(check, unit, printed, value, drops_unit):
    number = {"800oC": "800", "1.2 × 10−3 Scm−1": 0.0012}.get(printed, printed.split()[0])
    row = check(unit, f"It gave {printed} at the end.", number if drops_unit else printed)
    assert (row.values["x"], row.problem, list(row.flags)) == (value, "", [])


@pytest.mark.parametrize(
    ("unit", "text", "given", "value"),
    [
        ("W/cm^2", "It gave 850, 620 and 410 mW cm−2.", 850, 0.85),
        ("W/cm^2", "It gave 850 ± 20 mW cm−2.", {"value": 850, "unit": "mW/cm2"}, 0.85),
        ("W/cm^2", "It gave 850 mW cm−212 before.", 850, 0.85),
        ("W/cm^2", "At 800 °C it gave 800 mW cm−2.", 800, 0.8),
        ("W/cm^2", "Its power (mW cm−2) was 850 at best.", 850, 0.85),
        ("W/cm^2", "It gave 850 mW cm -2 at 700 °C.", "850 mW cm -2 at 700 °C", 0.85),
        ("mV", "It went 1 V - 2 V.", 1, 1000),
        ("μm", "A 500-nm-thick film.", 500, 0.5),
        ("K", "It ran at 800 °C12,13.", 800, 1073.15),
        ("g", "They took 10 mg per day.", "10 mg", 0.01),
        ("g", "They took 10 mg L-dopa.", "10 mg", 0.01),
        ("%", "It ran in 3% H2.", "3%", 3),
    ],
)
def test_the_unit_is_found_in_running_text(check, unit, text, given, value):
    row = check(unit, text, given)
    assert (row.values["x"], row.problem) == (value, "")


@pytest.mark.parametrize(
    ("unit", "text", "given", "problem"),
    [
        ("W/cm^2", "It gave 850 mW cm−2.", "850 W cm−2", "another unit"),
        ("W/cm^2", "It gave 850 mW cm−2.", "0.85 W cm−2", "not in the quote"),
        ("W/cm^2", "It gave 850 mW cm−2.", 0.85, "not in the quote"),
        ("W/cm^2", "It gave 850 mA cm−2.", "850 mW cm−2", "can't be converted"),
        ("W/cm^2", "It gave 850 at 1 W cm−2.", "850 W cm−2", "no unit"),
        ("W", "It gave 850 mW cm−2.", "850 mW", "can't be converted"),
        ("mV", "It lost 5 mV/1000 h.", "5 mV", "no unit"),
        ("kg", "It took 5 kg ha−1.", "5 kg", "can't be converted"),
        ("cm", "It had 5 cm2.", "5 cm", "can't be converted"),
        ("cm", "There were 5 in all.", "5", "no unit"),
        ("%", "It turned 5°.", "5", "can't be converted"),
        ("wt%", "It held 5 mol%.", "5", "can't be converted"),
        ("mW", "It sent 5 dBm.", "5 dBm", "can't be converted"),
        ("°C", "It rose by 5 K.", "5 K", "difference"),
        ("V", "It gave 5 mV and then 5 V.", 5, "several"),
    ],
)
def test_a_doubtful_unit_keeps_the_row_out(check, unit, text, given, problem):
    assert problem in check(unit, text, given).problem


def test_limits_apply_after_conversion(check):
    assert check("W", "It gave 850 mW.", "850 mW", more="max: 1").problem == ""
    assert "above the maximum" in check("mW", "It gave 2 W.", "2 W", more="max: 1000").problem


@pytest.mark.parametrize(
    ("text", "given", "flag"),
    [
        ("It gave >1 W cm−2 here.", "1 W cm−2", "x: bound (>1 W cm−2)"),
        ("It gave 600–800 mW cm−2 here.", "600–800 mW cm−2", "x: range (600–800 mW cm−2)"),
        ("It went from 0.5 W cm−2 to 900 mW cm−2.", "900 mW cm−2", "x: range (from 0.5 W cm−2 to 900 mW cm−2)"),
    ],
)
def test_a_flag_shows_the_printed_unit(check, text, given, flag):
    assert list(check("W/cm^2", text, given).flags) == [flag]


@pytest.mark.parametrize(
    ("head", "row", "value"),
    [
        (["Table 1. Cells.", "Cell | Old (W cm−2) | New (mW cm−2)"], "A | 0.4 | 850", 0.85),
        (["Table 1. Cells.", "Cell | T / °C | P / mW cm−2"], "A | 700 | 850 ± 5", 0.85),
        (["Table 1. Power, in mW/cm2.", "Cell | Old | New"], "A | 400 | 850", 0.85),
        (["Table 1. Cells.", "Property | A | B"], "Power [mW/cm2] | 400 | 850", 0.85),
        (["Table 1. Cells.", "Cell | Power (mW cm−2) | Hours"], "A | 400 | 850", None),
        (["Table 1. Cells.", "Cell | Power (mW cm−2) | T (°C)"], "A | 400 | 850", None),
        (["Table 1. Power (mW cm−2).", "Cell | A | V"], "S | 850 | 400", 0.85),
        (["Table 1. Cells.", "Cell | Power (10^-3 W cm−2)"], "A | 850", None),
    ],
)
def test_a_cell_takes_the_unit_of_its_own_column(check, head, row, value):
    paper = Paper(text="\n".join([*head, row]), layout=Layout(tables=[(0, 2, 3)]))
    found = check("W/cm^2", paper, 850, [3])
    assert (None if found.problem else found.values["x"]) == value


def test_a_factor_in_a_columns_header_is_flagged(check):
    text = "Cell | σ × 10^3 (S/cm) | Other (S/cm)\nA | 4.2 | 0.5"
    paper = Paper(text=text, layout=Layout(tables=[(0, 1, 2)]))
    assert [list(check("S/cm", paper, value, [2]).flags) for value in (4.2, 0.5)] == [["x: scaled (× 10^3)"], []]


def test_a_table_read_as_plain_lines_needs_its_header_cited(check):
    text = "Cell Power (mW cm−2) T (°C)\nA 850 0.7"
    assert (check("W/cm^2", text, 850, [1, 2]).values["x"], check("W/cm^2", text, 850, [2]).problem) == (
        0.85,
        "x: 850 has no unit in the quote",
    )


def test_a_change_of_prefix_does_not_load_pint():
    code = """
import sys
from sci_etl.stages.units import convert, parse_unit
print(convert(850, parse_unit("mW cm-2"), parse_unit("W/m^2")), "pint" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "8500.0 False\n"

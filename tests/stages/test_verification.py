import pytest

from sci_etl.papers.paper import Layout, Paper

FIELDS = "{material: {type: text, required: true}, efficiency: {type: number, min: 0, max: 100}}"
LINES = [
    "Results",
    "We made cells of MAPbI3.",
    "The best reached 18.2%.",
    "Discussion",
    "A CsPbBr3 cell reached 9.7% after 150 h.",
]
PAPER = Paper(text="\n".join(LINES), layout=Layout(pages=[(0, 1), (3, 2)], headings=[0, 3]))


def cell(material, efficiency, *evidence):
    return {"evidence": evidence, "efficiency": efficiency, "material": material}


def test_a_row_has_the_users_order_and_the_papers_quote(extract):
    (row,) = extract(FIELDS, PAPER, cell("CsPbBr3", "9.7", 5)).rows
    assert list(row.values.items()) == [("material", "CsPbBr3"), ("efficiency", 9.7)]
    assert (row.quote, row.page, row.section, row.flags, row.printed) == (
        LINES[4],
        2,
        "Discussion",
        [],
        ["CsPbBr3", "9.7"],
    )


def test_several_cited_lines_make_one_quote(extract):
    found = extract(FIELDS, PAPER, cell("MAPbI3", 18.2, 3, 2), cell("MAPbI3", 9.7, 2, 5))
    assert [row.quote for row in found.rows] == [f"{LINES[1]} {LINES[2]}", f"{LINES[1]} … {LINES[4]}"]


def test_a_text_value_outside_the_quote_is_flagged(extract):
    (row,) = extract(FIELDS, PAPER, cell("MAPbI3", 18.2, 3)).rows
    assert row.flags == ["material: outside the quote"]


@pytest.mark.parametrize(
    "evidence", [[1], [99], [0], [-1], [], None, 5, "5", "[5]", ["line 5"], [5.0], [None], {"a": {}}, "A sentence of 2"]
)
def test_a_wrong_or_odd_citation_is_mended(extract, evidence):
    (row,) = extract(FIELDS, PAPER, {"Material": "CsPbBr3", "efficiency": 9.7, "evidence": evidence}).rows
    assert (row.quote, row.page) == (LINES[4], 2)


@pytest.mark.parametrize("line", ["X reached 12 388 h.", "X reached 12,388 h.", "X reached 1·2388 × 10^4 h."])
def test_the_line_is_found_however_it_prints_the_number(extract, line):
    (row,) = extract("{a: text, b: integer}", f"Intro 12388.\n{line}", {"a": "X", "b": 12388}).rows
    assert row.quote == line


def test_the_line_of_a_number_in_words_is_found(extract):
    (row,) = extract("{b: integer}", "Intro.\nTwenty-five failed.", {"b": 25}).rows
    assert row.printed == ["Twenty-five"]


@pytest.mark.parametrize(
    ("entity", "problem"),
    [
        (cell("CsPbBr3", 9.8, 5), "efficiency: 9.8 is not in the quote"),
        (cell("CsPbBr3", 18.2, 5), "efficiency: 18.2 is not in the quote"),
        (cell("FAPbI3", 9.7, 5), "material: FAPbI3 is not in the paper"),
        (cell("CsPbBr3", 150, 5), "efficiency: 150 is above the maximum of 100"),
        (cell(None, 9.7, 5), "material is required but missing"),
        (cell("N/A", 9.7, 5), "material is required but missing"),
        (cell(["CsPbBr3"], 9.7, 5), 'material: ["CsPbBr3"] is not one piece of text'),
    ],
)
def test_a_bad_row_is_unverified_and_costs_no_good_one(extract, entity, problem):
    found = extract(FIELDS, PAPER, entity, cell("MAPbI3", 18.2, 2, 3))
    assert ([row.problem for row in found.unverified], len(found.rows)) == ([problem], 1)


def test_one_value_must_be_in_the_quote(extract):
    found = extract("{a: text, b: text}", PAPER, {"a": "MAPbI3", "b": "CsPbBr3", "evidence": [1]}, {"evidence": [1]})
    assert [row.problem for row in found.unverified] == ["none of the values is in the quote", "the row has no values"]


@pytest.mark.parametrize(
    ("text", "value", "is_there"),
    [
        ("Made of MAPbI₃ film.", "MAPbI3", True),
        ("Made of MAPbI 3 film.", "MAPbI3", True),
        ("An n–i–p cell.", "N-I-P", True),
        ("Thin ﬁlms of it.", "thin film", True),
        ("With Fe^3+ ions.", "Fe3+", True),
        ("使用钙钛矿材料", "钙钛矿", True),
        ("Silver was used.", "Si", False),
        ("Co was used.", "CO", False),
        ("Made of MAPbI3.", "PbI3", False),
        ("With IL-17 added.", "IL-1", False),
        ("It gave 21.3%.", "3%", False),
        ("For 1-5 days.", "15 days", False),
        ("At 5 °C.", "−5 °C", False),
        ("At −5 °C.", "5 °C", False),
        ("At −5 °C.", "-5 °C", True),
    ],
)
def test_text_matches_as_whole_words_however_it_is_set(extract, text, value, is_there):
    assert bool(extract("{a: text}", f"Intro.\n{text}", {"a": value, "evidence": [1]}).rows) == is_there


def test_text_is_judged_alike_however_many_rows_there_are(extract):
    absent = [cell(f"Absent{n}", 18.2, 3) for n in range(300)]
    found = extract(FIELDS, PAPER, *absent, cell("mapbi 3", 18.2, 3))
    assert (len(found.rows), len(found.unverified)) == (1, 300)


def test_booleans_choices_and_derived_values_need_only_a_quote(extract):
    fields = "{own: boolean, gas: [NO, N2], note: {type: text, derived: true}, n: {type: integer, derived: true}}"
    entity = {"own": "Yes", "gas": "no", "note": "My words", "n": "4"}
    found = extract(fields, PAPER, entity | {"evidence": [2]}, entity | {"n": 5}, entity | {"gas": "Ar", "n": 1.5})
    assert [row.values for row in found.rows] == [{"own": True, "gas": "NO", "note": "My words", "n": 4}]
    assert [row.problem for row in found.unverified] == [
        "no line of the paper is cited",
        "gas: Ar is not one of NO, N2; n: 1.5 is not a whole number",
    ]


def test_identical_rows_are_one_row(extract):
    found = extract(FIELDS, PAPER, cell("MAPbI3", 18.2, 1), cell("MAPbI3", 18.2, 3), cell("MAPbI3", "18.20", 2, 3))
    assert ([row.flags for row in found.rows], found.unverified) == ([[]], [])


def test_without_fields_keys_become_columns_and_are_checked(extract):
    good = {"name": "CsPbBr3", "page": 150, "tests": [{"pce": "9.7"}], "new": True, "evidence": [5]}
    found = extract("{}", PAPER, good, {"name": "CsPbBr3", "tests": [9.9]})
    assert found.rows[0].values == {"name": "CsPbBr3", "page_value": 150, "tests": '[{"pce": "9.7"}]', "new": True}
    assert found.unverified[0].problem == "tests: 9.9 is not in the quote"


def test_code_finds_the_lines_for_a_model_that_does_not_cite(extract):
    entities = [{"material": "MAPbI3", "efficiency": 18.2}, {"material": "MAPbI3", "efficiency": 18.3}]
    found = extract(FIELDS, PAPER, *entities, small_model=True)
    assert [(row.quote, row.flags) for row in found.rows] == [(LINES[2], ["material: outside the quote"])]
    assert len(found.unverified) == 1
    (row,) = extract("{a: int, b: int}", "Intro.\nIt had 5.\nIt lost 7.", {"a": 5, "b": 7}, small_model=True).rows
    assert row.quote == "It had 5. It lost 7."


def test_one_per_paper_merges_and_then_checks_required(extract):
    parts = [cell(None, 18.2, 3), cell("MAPbI3", None, 2), cell(None, 9.7, 5), cell(None, 50, 5), cell(None, None)]
    found = extract(FIELDS, PAPER, *parts, settings="rows: one_per_paper")
    (row,) = found.rows
    assert row.values == {"material": "MAPbI3", "efficiency": 18.2}
    assert row.flags == ["efficiency: conflict (18.2 or 9.7)"]
    assert all(LINES[n] in row.quote for n in (1, 2, 4))
    assert [row.values["efficiency"] for row in found.unverified] == [50]
    (row,) = extract(FIELDS, PAPER, parts[0], settings="rows: one_per_paper").unverified
    assert row.problem == "material is required but missing"


@pytest.mark.parametrize("empty", ["(not specified)", "Not reported.", "[N/A]"])
def test_a_note_that_a_value_is_missing_leaves_the_field_empty(extract, empty):
    (row,) = extract("{a: int, b: number, c: text}", "It had 5.", {"a": 5, "b": empty, "c": empty}).rows
    assert row.values == {"a": 5, "b": None, "c": None}

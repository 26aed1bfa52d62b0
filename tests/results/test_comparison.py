import json

import pytest

from sci_etl.errors import UsageError
from sci_etl.results.comparison import compare
from sci_etl.results.outcome import Outcome
from sci_etl.stages.findings import Row

TITLE = "Zinc therapy in children with liver disease"


def paper(name, *pairs, status="included", **details):
    rows = [Row({"material": material, "efficiency": value}) for material, value in pairs]
    return Outcome(name, status, f"It is {status}.", rows=rows, **details)


@pytest.fixture
def diff(write):
    return lambda old, new, **changes: compare(write(old, "old").folder, write(new, "new", **changes).folder)


def test_row_order_and_number_format_are_no_difference(diff):
    changes = diff([paper("a", ("Si", 20), ("Ge", 5))], [paper("a", ("Ge", 5.0), ("Si", 20.0))], cache={"hits": 9})

    assert changes.same_results
    assert (changes.rows.unchanged, changes.settings, changes.prompts) == (2, [], [])


def test_flips_and_rows_that_came_went_or_changed(diff):
    old = [paper("a", ("Si", 20), ("Ge", 5), ("CO", 1)), paper("b", ("InP", 3)), paper("c", status="pending")]
    new = [paper("a", ("Si", 21), ("GaAs", 29), ("Co", 1)), paper("b", status="excluded"), paper("c")]

    changes = json.loads(json.dumps(diff(old, new).as_dict()))

    assert not changes["same_results"]
    assert [(flip["paper"], flip["old"], flip["new"]) for flip in changes["verdicts"]] == [
        ("b", "included", "excluded"),
        ("c", "pending", "included"),
    ]
    rows = changes["rows"]
    assert [row["new"]["material"] for row in rows["added"]] == ["GaAs"]
    assert [row["old"]["material"] for row in rows["removed"]] == ["Ge", "InP"]
    assert [(*row["old"].values(), *row["new"].values()) for row in rows["changed"]] == [
        ("Si", "20", "Si", "21"),
        ("CO", "1", "Co", "1"),
    ]


@pytest.mark.parametrize("same", [{"digest": "ab12"}, {"doi": "10.1000/a"}, {"title": TITLE}])
def test_a_renamed_paper_is_the_same_paper(diff, same):
    changes = diff([paper("old.pdf", ("Si", 20), **same)], [paper("new.pdf", ("Si", 20), **same)])

    assert changes.same_results
    assert [(rename.old, rename.new) for rename in changes.papers.renamed] == [("old.pdf", "new.pdf")]


def test_an_edited_file_has_changed_but_a_reused_record_number_is_another_paper(diff):
    old = [paper("a.txt", title="A", digest="1"), paper("e.ris#1", title="Editorial", digest="2")]
    new = [
        paper("a.txt", title="B", digest="3"),
        paper("e.ris#1", status="excluded", title="Copper", digest="4"),
        paper("e.ris#2", title="Editorial", digest="5"),
    ]

    changes = diff(old, new)

    assert (changes.papers.changed, changes.papers.removed) == (["a.txt"], ["e.ris#1"])
    assert (changes.papers.added, changes.verdicts) == (["e.ris#1", "e.ris#2"], [])


def test_a_full_text_that_takes_a_records_place_flips_nothing(diff):
    doi = "10.1000/a"
    old = [paper("e.ris#1", ("Si", 20), doi=doi)]
    new = [paper("a.pdf", ("Si", 20), doi=doi), paper("e.ris#1", status="duplicate", doi=doi, duplicate_of="a.pdf")]

    changes = diff(old, new)

    assert (changes.verdicts, changes.rows.unchanged, changes.papers.added) == ([], 1, ["a.pdf"])


def test_the_prompt_model_and_fields_that_differ_are_named(diff):
    stage = {"model": "other", "temperature": 0, "votes": 1}
    stages = {"relevance": {**stage, "prompt": "Solar cells.", "votes": 3}, "extraction": {**stage, "prompt": "All."}}
    outcomes = [paper("a", ("Si", 20))]

    changes = diff(outcomes, outcomes, model="other", stages=stages, fields={"material": {}})

    assert [(prompt.stage, prompt.diff[1:]) for prompt in changes.prompts] == [
        ("extraction", ["-List cells.", "+All."])
    ]
    assert {change.name: change.new for change in changes.settings} == {
        "model": "other",
        "columns": ["material"],
        "relevance.votes": 3,
    }
    assert changes.rows.unchanged == 1


def test_a_folder_that_a_kill_left_half_replaced_is_refused(write):
    folder = write([paper("a")]).folder
    (folder / ".ready").mkdir()

    with pytest.raises(UsageError, match="was killed"):
        compare(folder, folder)

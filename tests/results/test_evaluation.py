import csv
import json
from pathlib import Path

import pytest

from sci_etl.errors import UsageError
from sci_etl.results.evaluation import evaluate
from sci_etl.results.outcome import Outcome
from sci_etl.stages.findings import Row

GOLD = Path(__file__).parents[3] / "shared/corpus/gold/screening_appenzeller2019_wilson.csv"
TITLE = "Zinc therapy in children with liver disease"


def cells(paper, *pairs, status="included"):
    return Outcome(paper, status, "Why.", rows=[Row({"material": name, "efficiency": value}) for name, value in pairs])


def test_screening_scores_match_a_worked_example(write, typed):
    groups = [("included", 1, 8), ("excluded", 1, 2), ("included", 0, 5), ("excluded", 0, 25)]
    papers = [(f"{status}{label}-{n}", status, label) for status, label, count in groups for n in range(count)]
    folder = write([Outcome(name, status, "Off topic.") for name, status, _ in papers]).folder

    labels = typed("paper,label\n" + "".join(f"{name},{label}\n" for name, _, label in papers))
    scores = json.loads(json.dumps(evaluate(folder, labels).as_dict()))

    expected = dict(tp=8, fn=2, fp=5, tn=25, recall=0.8, specificity=0.8333, precision=0.6154, mcc=0.5855)  # noqa: C408
    assert {name: scores["screening"][name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert scores["screening"]["recall_ci"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    assert [paper["paper"] for paper in scores["screening"]["missed"]] == ["excluded1-0", "excluded1-1"]
    assert scores["extraction"] is None


@pytest.mark.parametrize(
    "text",
    [
        "paper,label\ne.ris#w7,1\nsub/b.pdf,0\n",
        "ID;Include?\nw7;Yes\nb;NO\n",
        "file,decision\nw7,Included\nC:\\papers\\b.pdf,exclude\n",
        "DOI\trelevant\nhttps://doi.org/10.1000/A\tTRUE\n10.1000/b\tnot relevant\n",
        f"Labels\n\ntitle,year,label_included\n{TITLE.upper()}.,2020,1.0\nCopper,2021,0.0\n",
        f"id,title,label\n99,{TITLE},1\nb.pdf,The title that its reader missed,0\n",
    ],
)
def test_labels_are_matched_and_read_as_people_write_them(write, typed, text):
    outcomes = [
        Outcome("e.ris#w7", "included", "", TITLE, "10.1000/a"),
        Outcome("sub/b.pdf", "excluded", "", "Copper", "10.1000/b"),
    ]
    score = evaluate(write(outcomes).folder, typed(text)).screening

    assert (score.tp, score.tn, score.fp, score.fn, score.recall_ci[1]) == (1, 1, 0, 0, 1)


def test_every_label_is_accounted_for_and_a_study_counts_once(write, typed):
    outcomes = [
        Outcome("a.ris#1", "included", "", TITLE, decided=True),
        Outcome("a.ris#2", "pending", ""),
        Outcome("a.ris#3", "unreadable", ""),
        Outcome("a.ris#4", "excluded", "", "Copper"),
        Outcome("b.ris#1", "duplicate", "", TITLE, duplicate_of="a.ris#1"),
        Outcome("b.ris#4", "excluded", ""),
    ]
    lines = "b.ris#1,,1 a.ris#1,,0 2,,1 3,,1 4,,1 5,,1 a.ris#4,Iron,1 b.ris#4,,maybe"
    score = evaluate(write(outcomes).folder, typed("id,title,label\n" + lines.replace(" ", "\n"))).screening

    expected = dict(tp=1, fp=0, fn=0, tn=0, duplicates=1, pending=1, unreadable=1, unmatched=3, unlabelled=1)  # noqa: C408
    assert score.as_dict().items() >= expected.items()
    assert (score.conflicts, score.decided, score.papers_without_label, score.mcc) == (1, 1, 2, None)
    assert [(label.line, label.problem) for label in score.unscored.unmatched] == [
        (6, "matches several papers"),
        (7, "matches no paper"),
        (8, "matches no paper"),
    ]


def test_extraction_is_scored_by_row_and_by_field_on_the_labelled_papers(write, typed):
    outcomes = [
        cells("a", ("MAPbI3", 18.2), ("Si", 20)),
        cells("b", ("CdTe", 9)),
        cells("c", status="excluded"),
        cells("d", status="pending"),
        cells("e", ("GaAs", 29)),
    ]
    labels = (
        "paper,material,efficiency,quote,reviewer\na,mapbi₃,18.20\na,Si,21\na,Si,21\nb,,\nc,InP,5\nd,Ge,1\nx,Ge,1\n"
    )
    score = evaluate(write(outcomes).folder, typed(labels)).extraction

    assert (score.tp, score.fp, score.fn, score.f1) == (1, 2, 2, pytest.approx(1 / 3))
    assert {name: (c.tp, c.fp, c.fn) for name, c in score.fields.items()} == {
        "material": (2, 1, 1),
        "efficiency": (1, 2, 2),
    }
    expected = {"pending": 1, "unmatched": 1, "rows_without_label": 1, "ignored_columns": ["reviewer"]}
    assert score.as_dict().items() >= expected.items()


def test_results_score_perfectly_against_their_own_files(write):
    fields = {"Title": {}, "label": {}, "page": {}, "ok": {"type": "boolean"}}
    row = Row({"Title": "=x", "label": "Disease", "page": -0.5, "ok": True}, "q", 2)
    folder = write([Outcome("@a", "included", "", rows=[row]), Outcome("b", "excluded", "")], fields=fields).folder

    extraction = evaluate(folder, folder / "entities.csv")
    assert extraction.screening is None
    assert {name: counts.f1 for name, counts in extraction.extraction.fields.items()} == dict.fromkeys(
        ["Title", "label", "field_page", "ok"], 1
    )
    screening = evaluate(folder, folder / "papers.csv")
    assert (screening.screening.mcc, screening.extraction) == (1, None)


@pytest.mark.parametrize(
    "numbers", [("-0.3", "1037"), ("−0,30", "1.037"), ("-.3", "1,037"), ("-3e-1 %", "1 037"), ("–0·3", "1.037E+03")]
)
def test_numbers_are_compared_as_numbers(write, typed, numbers):
    folder = write([cells("a", ("x", -(0.1 + 0.2)), ("y", 1037.0))]).folder

    assert evaluate(folder, typed("paper;efficiency\na;{}\na;{}\n".format(*numbers))).extraction.f1 == 1


def test_text_where_a_number_belongs_is_pointed_out(write, typed):
    score = evaluate(
        write([cells("a", ("Si", 20))]).folder, typed("paper,efficiency\na,20\na,about 9\na,NA\n")
    ).extraction

    assert (score.tp, score.fn, [(label.line, label.name) for label in score.not_numbers]) == (1, 1, [(3, "about 9")])


def test_one_table_may_label_both_stages(write, typed):
    folder = write([cells("a", ("Si", 20)), cells("b", status="excluded")]).folder

    scores = evaluate(folder, typed("paper,label,material\na,1,Si\nb,0,\n"))

    assert (scores.screening.mcc, scores.extraction.f1) == (1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("paper,label\na,1\na,2\n", 'line 3: "2" in the column label'),
        ("paper,score\na,1\n", "has the columns paper, score"),
        ("paper,not_relevant\na,1\n", "has the columns"),
        ("label\n1\n", "need a column `paper`"),
        ("paper,label a,label b\na,1,0\n", "label_a or label_b"),
        ("paper,label\n", "no labels"),
        ("paper;efficiency\na;1,037\n", 'line 2: "1,037" could be 1037 or 1.037'),
    ],
)
def test_labels_that_are_unclear_are_refused(write, typed, text, message):
    with pytest.raises(UsageError, match=message):
        evaluate(write([cells("a", ("Si", 20))]).folder, typed(text))


def test_wrong_paths_are_named(write, tmp_path):
    folder = write([cells("a")]).folder

    with pytest.raises(UsageError, match="not a results folder"):
        evaluate(tmp_path, folder / "papers.csv")
    with pytest.raises(UsageError, match="There is no file"):
        evaluate(folder, tmp_path / "labels.csv")
    with pytest.raises(UsageError, match="Can't read"):
        evaluate(folder, tmp_path)


@pytest.mark.skipif(not GOLD.exists(), reason="the corpus is absent")
def test_a_published_screening_set_works_as_it_is(write):
    with GOLD.open(encoding="utf-8", newline="") as file:
        outcomes = [Outcome(f"{GOLD.name}#{row['id']}", "included", "", row["title"]) for row in csv.DictReader(file)]

    score = evaluate(write(outcomes).folder, GOLD).screening

    assert (score.tp, score.fp) == (23, 577)

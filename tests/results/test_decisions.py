import asyncio
from types import SimpleNamespace

import pytest

from sci_etl.errors import UsageError
from sci_etl.papers.catalog import Catalog
from sci_etl.results.decisions import Decision, Decisions

TITLE = "Zinc therapy in children with liver disease"
OTHER = "Copper transport in the brains of old mice"
HEADER = "paper,decision,note,doi,title\n"


def paper(id, doi="", title=""):
    return SimpleNamespace(id=id, doi=doi, title=title)


@pytest.fixture
def load(typed, tmp_path):
    return lambda lines: Decisions.load(typed(HEADER + lines, "decisions.csv"), memory=tmp_path / "memory.json")


def test_a_missing_or_empty_file_decides_nothing(tmp_path, typed):
    for path in (tmp_path / "absent.csv", typed("", "a.csv"), typed(HEADER, "b.csv"), typed(HEADER + "a,,later\n")):
        decisions = Decisions.load(path)
        assert not decisions
        assert decisions.find([paper("a")]) is None


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("paper,decision,note\nsub/é.pdf,exclude,Étude de cas\n", "utf-8"),
        ("My decisions\r\n\r\nPaper;Decision;Note\r\nsub\\é.pdf; Excluded ;Étude de cas\r\n;;\r\n", "utf-8-sig"),
        ("NOTE\tPAPER\tDECISION\nÉtude de cas\tsub/e\u0301.pdf\tno\n", "utf-16"),
    ],
)
def test_the_file_is_read_as_people_save_it(typed, text, encoding):
    decisions = Decisions.load(typed(text, encoding=encoding))

    assert decisions.find([paper("sub/é.pdf")]) == Decision(include=False, note="Étude de cas")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,include\nb,maybe\n", 'line 3: "maybe" is not a decision'),
        (HEADER + "a,include\nb,include\na,exclude\n", "line 2 and line 4 give opposite"),
        (HEADER + "a,include,,10.1000/x\nb,exclude,,https://doi.org/10.1000/X\n", "line 2 and line 3 give opposite"),
        (HEADER + ",include\n", "line 2 names no paper"),
        (HEADER + 'a,include,"open\n', "line 2: a quote is not closed"),
        ("paper,verdict\na,include\n", "needs the columns paper, decision"),
        ("a.pdf,include\nb.pdf,exclude\n", "needs the columns paper, decision"),
    ],
)
def test_a_wrong_line_is_named(typed, text, message):
    with pytest.raises(UsageError, match=message):
        Decisions.load(typed(text))


def test_a_decision_follows_its_paper_through_a_refreshed_export(load):
    decisions = load(f"e.ris#1,exclude,,DOI:10.1000/A,\ne.ris#2,include,,,{TITLE.upper()}.\n")

    assert decisions.find([paper("e.ris#1", "10.1000/b", OTHER)]) is None
    assert decisions.find([paper("e.ris#2", "", OTHER)]) is None
    assert not decisions.find([paper("e.ris#8", "10.1000/a")]).include
    assert decisions.find([paper("e.ris#9", "10.1000/c", TITLE)]).include
    assert decisions.unmatched() == []


def test_a_title_does_not_decide_a_paper_with_another_doi(load):
    decisions = load(f"a,exclude,,10.1000/a,{TITLE}\n")

    assert decisions.find([paper("b", "", TITLE), paper("c", "10.1000/c", TITLE)]) is None


def test_a_generic_title_decides_its_own_paper_only(load):
    decisions = load("e.ris#1,exclude,,,Editorial\n,include,,,Letter to the editor\n")

    assert decisions.find([paper("e.ris#1", title="Editorial")])
    assert decisions.find([paper("e.ris#2", title="Editorial")]) is None
    assert decisions.find([paper("e.ris#3", title="Letter to the editor")]) is None
    [problem] = decisions.unmatched()
    assert "line 3" in problem
    assert "too common" in problem


@pytest.mark.parametrize(
    ("line", "studies"),
    [
        (f"a,exclude,,,{TITLE}", [paper("a", title=TITLE), paper("b", title=TITLE)]),
        (
            f"old,exclude,,10.1000/book,{TITLE}",
            [paper("a", "10.1000/book", TITLE), paper("old", "10.1000/book", OTHER)],
        ),
    ],
)
def test_what_several_studies_share_does_not_decide_them_all(load, line, studies):
    decisions = load(line)
    decisions.survey([study] for study in studies)

    assert [bool(decisions.find([study])) for study in studies] == [True, False]


def test_a_decision_on_a_duplicate_holds_for_the_study_unless_another_opposes_it(load):
    versions = [paper("a.pdf"), paper("e.ris#1")]

    assert load("e.ris#1,include,why\n").find(versions) == Decision(True, "why")
    with pytest.raises(UsageError, match=r"line 2 and line 3 give opposite decisions on a\.pdf"):
        load("e.ris#1,include\na.pdf,exclude\n").find(versions)


def test_a_line_whose_id_went_to_another_paper_is_reported(load):
    decisions = load(f"e.ris#1,exclude,,,{TITLE}\ngone.pdf,include\n")
    decisions.find([paper("e.ris#1", title=OTHER)])

    displaced, gone = decisions.unmatched()
    assert "e.ris#1 is now another one" in displaced
    assert gone.startswith("decisions.csv, line 3: gone.pdf matches no paper")


def test_rows_for_the_report_have_present_names_and_lose_nothing(typed):
    text = "paper,decision,note,doi,reviewer\nold.pdf,No,'=x,10.1000/a,A\ngone.pdf,yes,,,B\n"
    decisions = Decisions.load(typed(text))
    decisions.find([paper("new.pdf", "10.1000/a", TITLE)])

    assert decisions.as_rows() == [
        {"paper": "new.pdf", "decision": "exclude", "note": "=x", "doi": "10.1000/a", "title": TITLE, "reviewer": "A"},
        {"paper": "gone.pdf", "decision": "include", "note": "", "doi": "", "title": "", "reviewer": "B"},
    ]


def test_a_line_with_only_an_id_survives_a_swap_of_names_and_the_file_is_untouched(load, tmp_path):
    async def decided():
        decisions = load("a.txt,exclude\n")
        with Catalog([folder]) as catalog:
            names = [study.kept.id async for study in catalog.studies() if decisions.find([study.kept])]
        decisions.remember()
        return names

    folder = tmp_path / "papers"
    folder.mkdir()
    (folder / "a.txt").write_text("Zinc\n\nWe gave zinc to twelve children and followed them for a year.\n")
    assert asyncio.run(decided()) == ["a.txt"]

    (folder / "a.txt").rename(folder / "b.txt")
    (folder / "a.txt").write_text("Copper\n\nWe measured copper in the brains of forty old mice.\n")
    assert asyncio.run(decided()) == ["b.txt"]
    assert (tmp_path / "decisions.csv").read_text() == HEADER + "a.txt,exclude\n"

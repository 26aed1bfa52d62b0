from itertools import permutations
from pathlib import Path

import pytest
from papers.cataloguing import export, gather, groups, write

from sci_etl.papers.catalog import Catalog
from sci_etl.papers.duplicates import title_key

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
TITLE = "Growth of oak seedlings under shade"
OTHER = "Survival of elm seedlings under shade"
ABSTRACT = "We grew ninety seedlings for two years and measured their height each week."
BODY = "\n\nResults\n\n" + " ".join(f"Seedling {number} reached its full height in spring." for number in range(60))


def full_text(top="", body=BODY):
    return f"{top}{TITLE}\n\nDOI: 10.1234/oak\n\nYear: 2020\n\nAbstract\n\n{ABSTRACT}{body}"


def count(tmp_path, *records):
    export(tmp_path / "a.csv", *records)
    return len(groups(tmp_path))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((TITLE, "One.", "10.1234/OAK", 2020), (f"{TITLE}: a trial", "Two.", "https://doi.org/10.1234%2Foak.", 2021)),
        ((TITLE, "", "10.1234/oak"), ("", ABSTRACT, "doi:10.1234/oak")),
        ((TITLE, "", "10.1234/oak-1"), (TITLE, ABSTRACT, "https://example.org/doi/10.1234/oak–1/full?via=list")),
        ((f"[{TITLE}]", "", "10.1234/oak"), ("Croissance des semis de chêne", "", "10.1234/oak")),
        ((TITLE, ABSTRACT, "10.1234/oak"), ("Wachstum junger Eichen im Schatten", ABSTRACT, "10.1234/oak")),
        ((TITLE, "One.", "10.1234/oak", 2020), ("GROWTH OF ÓAK-SEEDLINGS UNDER SHADE.", "Two.", "", 2020)),
        (("Oaks", ABSTRACT), ("Oaks", ABSTRACT)),
        (("遮荫条件下橡树幼苗的生长研究", "One.", "", 2020), ("遮荫条件下橡树幼苗的生长研究。", "Two.", "", 2020)),
    ],
)
def test_versions_of_one_record_merge(tmp_path, one, other):
    assert count(tmp_path, one, other) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ((TITLE, ABSTRACT, "10.1234/a", 2020), (TITLE, ABSTRACT, "10.1234/b", 2020)),
        ((TITLE, "", "", 2020), (TITLE, "", "", 2021)),
        ((TITLE, "One."), (TITLE, "Two.")),
        (("Editorial", "", "", 2020), ("Editorial", "", "", 2020)),
        (("Reply to the letter to the editor", "One.", "", 2020), ("Reply to the letter to the editor", "", "", 2020)),
        ((f"{TITLE}. Part I", ABSTRACT, "", 2020), (f"{TITLE}. Part II", ABSTRACT, "", 2020)),
        ((f"{TITLE}. Part I", ABSTRACT, "10.1234/a"), (f"{TITLE}. Part II", ABSTRACT, "10.1234/a")),
        ((TITLE, ABSTRACT, "10.1234/meeting", 2020), (OTHER, "Elms died in the dark.", "10.1234/meeting", 2020)),
        ((TITLE, "", "10.1234/a", 2020), (f"Correction: {TITLE}", "", "10.1234/a", 2020)),
        ((TITLE, "", "10.1234/a", 2020), (f"{TITLE} (Supplementary material)", "", "10.1234/a", 2020)),
    ],
)
def test_different_papers_stay_apart(tmp_path, one, other):
    assert count(tmp_path, one, other) == 2


def test_a_record_without_a_doi_does_not_bridge_two_dois_in_any_order(tmp_path):
    records = [(TITLE, "", "10.1234/a", 2020), (TITLE, ABSTRACT, "", 2020), (TITLE, "", "10.1234/b", 2020)]
    for number, order in enumerate(permutations(records)):
        export(tmp_path / f"{number}.csv", *order)
        assert len(groups(tmp_path / f"{number}.csv")) == 2


@pytest.mark.parametrize(
    "supplement",
    [
        full_text("Supplementary Information\n\n", BODY + " More."),
        full_text().replace("Abstract", "Supporting information\n\nAbstract"),
        f"{TITLE}\n\nDOI: 10.1234/oak\n\nTable S1. Heights of all trees.",
        f"{TITLE}\n\nDOI: 10.1234/oak\n\n" + "Each pot was weighed, and then watered again. " * 200,
    ],
    ids=["above the title", "below the title", "by its captions", "unmarked"],
)
def test_a_paper_and_its_supplement_stay_apart(tmp_path, supplement):
    assert groups(write(tmp_path, {"a.txt": supplement, "b.txt": full_text()})) == [["a.txt"], ["b.txt"]]


def test_a_cited_doi_merges_nothing(tmp_path):
    citing = "Notes\n\nWe follow doi:10.1234/oak here.\n\nReferences\n\nhttps://doi.org/10.1234/oak"
    assert groups(write(tmp_path, {"a.txt": citing, "b.txt": full_text()})) == [["a.txt"], ["b.txt"]]


def test_copies_tie_by_path(tmp_path):
    write(tmp_path, {"b.txt": "It grew. It was cut.", "a.md": "It grew.  It was cut.\n", "c.txt": "It grew."})
    assert groups(tmp_path) == [["a.md", "b.txt"], ["c.txt"]]


def test_the_record_is_screened_and_the_fullest_text_is_kept(tmp_path):
    write(tmp_path, {"a.txt": full_text(), "b.txt": full_text(body=BODY + " It was cut.")})
    export(tmp_path / "c.csv", (TITLE, "", "", 2020), (TITLE, ABSTRACT, "10.1234/oak", 2020))
    with Catalog([tmp_path]) as catalog:
        (study,) = gather(catalog)
    assert (study.lead.id, study.kept.id, study.final) == ("c.csv#2", "b.txt", True)
    whys = {entry.id: entry.why for entry in study.duplicates}
    assert whys == {"a.txt": "the same DOI", "c.csv#2": "the same DOI", "c.csv#1": "the same title and year"}


def test_renaming_changes_no_lead(tmp_path):
    leads = set()
    for names in ("ab", "ba"):
        (folder := tmp_path / names).mkdir()
        for name, abstract in zip(names, ("It grew.", "It died."), strict=True):
            export(folder / f"{name}.csv", (TITLE, abstract, "10.1234/oak"))
        with Catalog([folder]) as catalog:
            leads |= {catalog.load_front(study.lead).abstract for study in gather(catalog)}
    assert len(leads) == 1


def test_a_title_key_ignores_case_accents_markup_and_punctuation():
    assert title_key("CO<sub>2</sub> &amp; Café-trees.") == title_key("co₂ and cafe trees")


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")
def test_a_real_pdf_joins_its_xml_and_web_page():
    paths = "pdf/pone.0115884.pdf", "jats/pone.0115884.xml", "other/html/plos-pone.0115884.html", "pdf/trials-16-1.pdf"
    assert sorted(map(len, groups(*(CORPUS / path for path in paths)))) == [1, 3]


GREW = "We grew ninety seedlings in shade and in sun for two years."


@pytest.mark.parametrize(
    ("one", "other", "doi", "abstracts", "studies"),
    [
        ("Role of CD4+ cells in oak disease", "Role of CD4- cells in oak disease", "", ("", ""), 2),
        ("Oak growth at 1.5 degrees of warming", "Oak growth at 15 degrees of warming", "", ("", ""), 2),
        ("Tumour behaviour in paediatric anaemia", "Tumor behavior in pediatric anemia", "10.1234/a", ("", ""), 1),
        ("Shade and oak seedling growth: an RCT", "Shade and oak seedling growth: a trial", "10.1234/a", ("", ""), 1),
        ("Shaded oaks", "Shaded Oaks", "", (GREW, f"{GREW} © Publisher"), 1),
        ("Shaded oaks", "Shaded Oaks", "", (GREW, "A survey of old trees in the parks of one city."), 2),
        ("Editorial", "Editorial", "", (f"{GREW} Issue 1.", f"{GREW} Issue 2."), 2),
    ],
)
def test_near_titles_merge_only_with_other_evidence(tmp_path, one, other, doi, abstracts, studies):
    export(tmp_path / "a.csv", (one, abstracts[0], doi, 2020), (other, abstracts[1], doi, 2020))
    assert len(groups(tmp_path)) == studies

import pytest
from papers.cataloguing import paper_of


@pytest.mark.parametrize("title", ["'Oaks: a trial'", "Oaks: a trial"])
def test_front_matter_gives_the_title_abstract_doi_and_year(tmp_path, title):
    content = f"---\ntitle: {title}\nAbstract: It *grew*.\ndoi: 10.1234/Oak\ndate: 2020-05-03\n---\n# Results\nIt fell."
    paper = paper_of(tmp_path, "a.md", content.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (paper.title, paper.abstract, paper.doi, paper.year) == ("Oaks: a trial", "It grew.", "10.1234/oak", 2020)
    assert paper.text == "Oaks: a trial\nAbstract\nIt grew.\nResults\nIt fell."


@pytest.mark.parametrize("abstract", ["## Abstract\nIt grew.", "**Abstract**\n\nIt grew.", "**Abstract:** It grew."])
def test_the_top_of_the_text_gives_them_otherwise(tmp_path, abstract):
    paper = paper_of(tmp_path, "a.md", f"# Oaks\nAuthor A\nDOI: 10.1234/oak\n\n{abstract}\n\n## Methods\nWe dug.")
    assert (paper.title, paper.abstract, paper.doi) == ("Oaks", "It grew.", "10.1234/oak")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("It **grew** [well](https://example.org) `here`<!-- no -->.", "It grew well here."),
        ("10^-3^, 10<sup>-4</sup>, 10^-5/10^-6 and H~2~O", "10^-3, 10^-4, 10^-5/10^-6 and H2O"),
        ("2*3*4 cm, <LOD and >LOQ, a<b and c>d", "2*3*4 cm, <LOD and >LOQ, a<b and c>d"),
        ("$x_i^2 * y_j^2 < 3$ for $5", "$x_i^2 * y_j^2 < 3$ for $5"),
        ("![Heights of oaks.](a.png){#fig:a}", "Heights of oaks."),
        ("[^1]: 21.3", "[^1]: 21.3"),
        ("2019. A dry year", "2019.\nA dry year"),
    ],
)
def test_markup_goes_and_meaning_stays(tmp_path, source, text):
    assert paper_of(tmp_path, "a.md", source).text == text


def test_a_pipe_table_keeps_its_caption_and_every_cell(tmp_path):
    paper = paper_of(
        tmp_path, "a.md", "Table 1. Heights\n\n| Tree | cm |\n|---|--:|\n| Oak | 21.3 |\n| Elm | 9 | dry |"
    )
    assert [line.strip(" |") for line in paper.text.split("\n")] == [
        *("Table 1. Heights", "Tree | cm", "Oak | 21.3", "Elm | 9 | dry")
    ]
    assert paper.layout.tables == [[0, 2, 4]]


def test_references_go_and_the_appendix_stays(tmp_path):
    paper = paper_of(tmp_path, "a.md", "# Oaks\n## References\n1. Author A, 2001.\n## Appendix\nIt grew.")
    assert paper.text == "Oaks\nAppendix\nIt grew."

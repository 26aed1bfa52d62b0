import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from papers.cataloguing import paper_of

from sci_etl.decoding import decode
from sci_etl.papers.assembly import assemble
from sci_etl.papers.document import Document, Paragraph
from sci_etl.papers.limits import MAX_LINE_CHARS
from sci_etl.papers.sentences import clean, sentences

ABSTRACT = "We grew ninety seedlings at 25 °C in a café garden for two years. Each was 5 µm thick at the very first."
BODY = "The tallest of the seedlings reached 21.3 cm in the shade of the North Wall, as Fig. 2 shows for all of them."
PARTS = [
    "Oak seedlings in shade",
    "DOI: 10.1234/Oak",
    "Published: 3 May 2020",
    "Abstract",
    ABSTRACT,
    "1. Results",
    BODY,
]
LINES = [*PARTS[:4], *ABSTRACT.replace(". ", ".|").split("|"), *PARTS[5:]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("gap", "width"), [("\n\n", 999), ("\n", 999), ("\n\n", 66), ("\n", 66)])
def test_a_paper_reads_the_same_however_it_was_saved(tmp_path, encoding, newline, gap, width):
    content = gap.join(textwrap.fill(part, width) for part in PARTS).replace("\n", newline)
    paper = paper_of(tmp_path, "a.txt", content.encode(encoding))
    assert (paper.title, paper.abstract, paper.doi, paper.year) == (PARTS[0], ABSTRACT, "10.1234/oak", 2020)
    assert paper.text.split("\n") == LINES
    assert {3, 6} <= set(paper.layout.headings)


@pytest.mark.parametrize(
    ("content", "abstract"),
    [
        ("Abstract: It grew.\nKeywords: oak\n\nIt was cut.", "It grew."),
        (
            "ABSTRACT\nBackground: Oaks.\nResults: It grew.\n\nINTRODUCTION\nOaks.",
            "Background: Oaks. Results: It grew.",
        ),
        ("Abstract\nAims\nOaks.\nConclusions\nIt grew.\nMethods\nWe dug.", "Aims: Oaks. Conclusions: It grew."),
        ("Abstract\n\nIt grew.\n\n" + "It was cut. " * 900, "It grew."),
        ("It was cut. " * 900 + "\n\nSummary\n\nIt grew.", ""),
    ],
    ids=["run in", "labelled", "structured", "never ended", "closing summary"],
)
def test_the_abstract_is_found_by_its_heading(tmp_path, content, abstract):
    assert paper_of(tmp_path, "a.txt", f"Oaks\n\n{content}").abstract == abstract


@pytest.mark.parametrize("after", ["Appendix A\n\nIt grew in 2019.", "Table 2. Heights in 2019.", "It grew."])
def test_the_reference_list_goes_but_not_what_follows(tmp_path, after):
    content = f"Oaks\n\nReferences\n\n1. Author A. Elms. 2001.\n2. Author B. Firs. 2002.\n\n{after}"
    assert paper_of(tmp_path, "a.txt", content).text.split() == ["Oaks", *after.split()]


def test_a_table_keeps_its_rows_and_caption(tmp_path):
    paper = paper_of(tmp_path, "a.txt", "Oaks\n\nTable 1. Heights\nTree\tcm\nOak\t21.3\nElm\t9\n\nIt grew.")
    assert paper.text.split("\n")[1:5] == ["Table 1. Heights", "Tree | cm", "Oak | 21.3", "Elm | 9"]
    assert paper.layout.tables == [[1, 3, 5]]


def test_a_sentence_is_on_the_page_where_it_starts(tmp_path):
    paper = paper_of(tmp_path, "a.txt", "It grew. It was\n\fcut down. It fell.\n\fIt burned.\f")
    assert paper.text == "It grew.\nIt was cut down.\nIt fell.\nIt burned."
    assert paper.layout.pages == [[0, 1], [2, 2], [3, 3]]


@pytest.mark.parametrize("junk", [bytes(range(256)) * 9, b"%PDF-1.4 x", "Рост дуба в тени".encode("cp1251")])
def test_what_is_not_text_is_refused(tmp_path, junk):
    assert paper_of(tmp_path, "a.txt", junk).reason.endswith(("save it as text.", "Save the file as UTF-8."))


@pytest.mark.parametrize(
    "expected",
    [
        ["As A. B. Author et al. (2020) saw in Fig. 2, E. coli grew by approx. 21.3% (e.g. No. 5 vs. No. 6)."],
        ["It was kept at 300 K.", "Growth stopped.", "We gave vitamin D.", "The film held Al.", "12 trees died."],
        ["It grew.^12", "It fell.[3]", "It was “cut.”", "Why?", "It was low.", "mRNA was not."],
        ["1. Water the tree."],
    ],
)
def test_sentences_end_at_full_stops_but_not_abbreviations(expected):
    assert sentences(" ".join(expected)) == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["Oak", "a", ". ", " ", "?", "。", "\f", "x" * 1500, "et al", "\0", "\ud800"])))
def test_no_text_is_lost_and_no_line_is_too_long(pieces):
    text = "Start" + "".join(pieces)
    lines = assemble(Document(blocks=[Paragraph(text, 1)])).text.split("\n")
    assert "".join("".join(lines).split()) == "".join(clean(text).split())
    assert all(0 < len(line) <= MAX_LINE_CHARS for line in lines)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
def test_valid_utf8_is_never_misread(text):
    assert decode(text.encode()) == text


def test_one_corrupt_byte_does_not_garble_a_utf8_file(tmp_path):
    text = "A café à Paris, at 25 °C and 5 µm ± 1 – Δ."
    assert paper_of(tmp_path, "a.txt", text.encode() + b"\n\nOak\xff.").text.split("\n")[0] == text


def test_windows_1252_that_is_partly_valid_utf8_is_read_as_typed(tmp_path):
    text = "5\xa0×\xa010 in «\xa0café\xa0», SÃO PAULO, „groß“."
    assert paper_of(tmp_path, "a.txt", text.encode("cp1252")).text == text.replace("\xa0", " ")


def test_japanese_in_an_old_code_page_is_refused(tmp_path):
    content = "樫の研究\n\n樫の木は大きく育ちました。とても高いです。".encode("shift_jis")
    assert "UTF-8" in paper_of(tmp_path, "a.html", b"<p>" + content).reason


@pytest.mark.parametrize(
    "heading", ["Список литературы", "参考文献：", "引用文献", "참고문헌", "BIBLIOGRAFIA", "Kaynakça"]
)
def test_the_reference_list_is_dropped_in_other_languages(tmp_path, heading):
    assert paper_of(tmp_path, "a.txt", f"It grew.\n\n{heading}\n\n1. Author A. Oaks. 2001.").text == "It grew."


def test_terminal_colour_codes_are_dropped_whole():
    assert clean("\x1b[32mOak\x1b[0m [2m]") == "Oak [2m]"

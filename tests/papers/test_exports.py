import csv
import json

import pytest
from papers.reading import CORPUS, lines, needs_corpus, read, reasons, titles

from sci_etl.papers.document import UnreadableError
from sci_etl.papers.formats import format_of

TITLE = "Café cells at 25 °C"
ABSTRACT = "AIM: One. RESULT: p<0.05 and x>3."
EXPORTS = {
    "ris": f"TY  - JOUR\nID  - 7\nTI  - {TITLE}\nAU  - A, Author\nAU  - B, Author\nAB  - AIM: One.\n\nRESULT: p<0.05"
    " and x>3.\nT2  - Cells\nPY  - 2020///\nDO  - https://doi.org/10.1000/X\nER  - \n",
    "medline": f"PMID- 7\nDP  - 2020 Jan\nTI  - {TITLE}\nLID - S01 [pii]\nLID - 10.1000/X [doi]\nAB  - AIM: One.\n"
    "      RESULT: p<0.05 and x>3.\nFAU - A, Author\nAU  - A A\nFAU - B, Author\nJT  - Cells\n",
    "wos": f"FN Web of Science\nVR 1.0\nPT J\nAU A, Author\n   B, Author\nTI {TITLE}\nSO Cells\nID KEYWORD\n"
    "AB AIM: One.\n   RESULT: p<0.05 and x>3.\nPY 2020\nDI 10.1000/X\nUT 7\nER\n\nEF",
    "bibtex": f'@string{{c = "Cells"}}\n@Odd{{7,\n Title = {{{{{TITLE}}}}},\n author = "A, Author and B, Author",\n'
    f" abstract = {{{ABSTRACT}}}, journal = c, year = 2020, doi = {{10.1000/X}}\n}}",
    "delimited": "My search\nRecord ID;Article Title;ABSTRACT;Authors;Source title;Publication Year;DOI\n"
    f'7;{TITLE};{ABSTRACT};"A, Author; B, Author";Cells;2020.0;doi:10.1000/X\n',
    "jsonl": f'{{"ID": 7, "Title": "{TITLE}", "abstract": ["AIM: One.", "RESULT: p<0.05 and x>3."], "year": 2020.0, '
    '"doi": "10.1000/X", "authors": [{"name": "A, Author"}, "B, Author"], "venue": "Cells", "text": NaN}\n',
    "pubmed_xml": "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article><Journal><JournalIssue>"
    "<PubDate><MedlineDate>2020 Jan-Feb</MedlineDate></PubDate></JournalIssue><Title>Cells</Title></Journal>"
    f"<ArticleTitle>{TITLE}</ArticleTitle><Abstract><AbstractText Label='AIM'>One.</AbstractText>"
    "<AbstractText Label='RESULT'><i>p</i>&lt;0.05 and x>3.</AbstractText></Abstract><AuthorList>"
    "<Author><LastName>A</LastName><ForeName>Author</ForeName></Author>"
    "<Author><LastName>B</LastName><ForeName>Author</ForeName></Author></AuthorList></Article></MedlineCitation>"
    "<PubmedData><ReferenceList><Reference><ArticleIdList><ArticleId IdType='doi'>10.1000/cited</ArticleId>"
    "</ArticleIdList></Reference></ReferenceList><ArticleIdList><ArticleId IdType='doi'>10.1000/X</ArticleId>"
    "</ArticleIdList></PubmedData></PubmedArticle></PubmedArticleSet>",
    "endnote_xml": "<xml><records><record><rec-number>7</rec-number><contributors><authors><author>A, Author</author>"
    f"<author>B, Author</author></authors></contributors><titles><title><style>{TITLE}</style></title>"
    "<secondary-title>Cells</secondary-title></titles><dates><year>2020</year></dates><abstract>AIM: One.&#xD;RESULT: "
    "p&lt;0.05 and x>3.</abstract><electronic-resource-num>10.1000/X</electronic-resource-num></record>"
    "</records></xml>",
}


@pytest.mark.parametrize("reader", EXPORTS)
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_each_export_gives_the_same_record_however_it_was_saved(tmp_path, reader, encoding, ending):
    [record] = read(reader, tmp_path / "export", EXPORTS[reader].replace("\n", ending), encoding)
    assert (record.record, record.title, record.abstract) == ("7", TITLE, ABSTRACT)
    assert (record.doi, record.year, record.journal) == ("10.1000/x", 2020, "Cells")
    assert (record.authors, record.blocks) == (["A, Author", "B, Author"], [])


@pytest.mark.parametrize("reader", EXPORTS)
@pytest.mark.parametrize("content", ["", "Some notes\nthat are no export\n"])
def test_a_file_with_no_records_is_unreadable(tmp_path, reader, content):
    with pytest.raises(UnreadableError):
        read(reader, tmp_path / "export", content)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("[No abstract available]", ""),
        ("N/A", ""),
        ("<p>One.</p><jats:p>10<sup>−3</sup> M H<inf>2</inf>O</jats:p>", "One. 10^-3 M H2O"),
        ("&lt;i&gt;E. coli&lt;/i&gt; &amp;amp; R&D &micro;m", "E. coli & R&D µm"),
        ("p<0.05 and x>3, a<b and c>d", "p<0.05 and x>3, a<b and c>d"),
    ],
)
def test_an_abstract_becomes_plain_text(tmp_path, given, expected):
    [record] = read("jsonl", tmp_path / "export", json.dumps({"title": "T", "abstract": given}))
    assert record.abstract == expected


def test_a_text_column_is_a_full_text(tmp_path):
    [record] = read("delimited", tmp_path / "export", 'title,Full Text\nT,"Methods\n\nWe mixed it.\n\nIt set."')
    assert lines(record) == ["Methods", "We mixed it.", "It set."]


@pytest.mark.parametrize("end", ["ER  - \n", "ER  -\n", "ER\n", ""])
@pytest.mark.parametrize("between", ["", "\n2.\n", "\nLink to the full text: http://example.org\n", "\nstray words\n"])
def test_no_stray_line_joins_a_ris_record(tmp_path, end, between):
    text = f"1.\nTY  - JOUR\nTI  - A\nAB  - One\nER - positive.\n{end}{between}TY  - JOUR\nTI  - B\nAB  - Two.\n"
    assert [(r.title, r.abstract) for r in read("ris", tmp_path / "export", text)] == [
        ("A", "One ER - positive."),
        ("B", "Two."),
    ]


@pytest.mark.parametrize("text", ["TY - JOUR\nTI - A\nER -\n", "TY  - JOUR\nTI\xa0\xa0– A\nER  - \n", "TI  - A\n"])
def test_a_ris_record_that_was_typed_loosely_is_read(tmp_path, text):
    assert titles(read("ris", tmp_path / "export", text)) == ["A"]


DAMAGED = [
    ("ris", "TY  - JOUR\nTI  - A\nER  - \nTY  - JOUR\nPY  - 2020\nER  - \nTY  - JOUR\nTI  - C\nER  - \n", 4),
    ("medline", "PMID- 1\nTI  - A\n\nPMID- 2\n\nPMID- 3\nTI  - C\n", 4),
    ("bibtex", "@misc{a, title={A}}\n@misc{b, title={B {open}, year=2020}\n@misc{a, title={C}}", 2),
    ("bibtex", "@misc{a, title={A}}\n@misc{b, title={B}},\nabstract={Lost}}\n@misc(c, title={C})", 2),
    ("bibtex", '@misc{a, title={A}}\n@misc{b, title="B, year=2020}\n@misc{c, title="C"}', 2),
    ("delimited", 'id,title\n1,A\n2,"B\n3,C\n', 3),
    ("jsonl", '{"title": "A"}\n{"title": "B\n\n{"title": "C"}', 2),
    ("jsonl", '# notes\n17\n{"title": "A"}\n{"title": "C"}', 2),
    *(
        ("endnote_xml", "<records>\n<record>{}</record>\n{}\n<record>{}</record>{}".format(*parts), 3)
        for a, c in [("<titles><title>A</title></titles>", "<titles><title>C</title></titles>")]
        for parts in [(a, "<record><titles></record>", c, "</records>"), (a, "<record><tit", c, "</records>")]
    ),
]


@pytest.mark.parametrize(("reader", "text", "line"), DAMAGED)
def test_a_damaged_record_is_reported_with_its_line_and_costs_no_other(tmp_path, reader, text, line):
    records = read(reader, tmp_path / "export", text)
    assert titles(records) == ["A", "C"]
    [reason] = reasons(records)
    assert f"line {line} " in reason


@pytest.mark.parametrize("rest", ["", "<record><titles><tit", "<rec"])
def test_an_xml_export_that_is_cut_off_says_so(tmp_path, rest):
    text = f"<xml><records><record><titles><title>A</title></titles></record>{rest}"
    records = read("endnote_xml", tmp_path / "export", text)
    assert titles(records) == ["A"]
    assert "cut off" in reasons(records)[0]


def test_records_that_run_together_are_not_taken_for_one(tmp_path):
    text = "PMID- 1\nDP  - 2020\nTI  - A\n\nDP  - 2021\nTI  - B\n"
    assert "run together" in reasons(read("medline", tmp_path / "export", text))[0]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (r"M{\"u}ller \& {\'e}t\'{e}: \emph{CO$_2$} at $10^{-3}$", "Müller & été: CO2 at 10^-3"),
        ("50% of R&D cost $5 and $10, or ~3 a day", "50% of R&D cost $5 and $10, or ~3 a day"),
        (r"$p<0.05$ and x>3 in 5\% of {DNA}", "p<0.05 and x>3 in 5% of DNA"),
    ],
)
def test_latex_in_a_bibtex_field_becomes_text(tmp_path, given, expected):
    assert titles(read("bibtex", tmp_path / "export", f"@article{{a, title = {{{given}}}}}")) == [expected]


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        ("delimited", "sample,mass\nA,1"),
        ("delimited", "year,sample,mass\n2020,A,1"),
        ("jsonl", '{"sample":1,"mass":2}'),
    ],
)
def test_a_table_with_nothing_to_screen_is_refused_with_its_columns(tmp_path, reader, text):
    with pytest.raises(UnreadableError, match="sample, mass"):
        read(reader, tmp_path / "export", text)


@needs_corpus
def test_each_real_export_gives_its_true_count():
    with (CORPUS / "SOURCES.tsv").open(encoding="utf-8") as file:
        counts = {row["path"]: row["records"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}
    paths = sorted((CORPUS / "exports").iterdir())
    assert paths
    for path in paths:
        records = read(format_of(str(path), path.suffix).reader, path)
        assert len(list(filter(None, titles(records)))) == len(records) == int(counts[f"exports/{path.name}"]), path

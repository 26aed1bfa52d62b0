import pytest
from papers.reading import CORPUS, lines, needs_corpus, read, reasons, tables, titles

from sci_etl.papers.document import Table, UnreadableError


def article(body, back="", title="A title", prolog=""):
    return f"""{prolog}<article><front><article-meta><article-id pub-id-type="pmc">1</article-id>
    <article-id pub-id-type="doi">10.1000/own</article-id><title-group><article-title>{title}</article-title>
    </title-group><pub-date><year>2020</year></pub-date><abstract><p>In short.</p></abstract></article-meta></front>
    <body>{body}</body>{back}</article>"""


@pytest.fixture
def jats(tmp_path):
    return lambda *parts, **named: read("jats", tmp_path / "a.xml", article(*parts, **named))[0]


def test_an_article_gives_every_word_once_and_in_order_without_its_references(jats):
    paper = jats(
        "<sec><label>1</label><title>Methods</title><p>One <italic>tw</italic>o<list><list-item><p>three</p>"
        "</list-item></list>four</p><sec><title>Inner</title><p>five</p></sec></sec>",
        "<back><ref-list><title>References</title><ref>Cited, 10.1000/cited</ref></ref-list><app-group><app>"
        "<title>Appendix</title><p>six</p></app></app-group></back><floats-group><fig><label>Figure 1</label>"
        "<caption><title>Seven.</title><p>Eight.</p></caption></fig></floats-group>"
        "<sub-article article-type='decision-letter'><body><p>Revise it.</p></body></sub-article>",
    )
    assert (paper.title, paper.abstract, paper.doi, paper.year) == ("A title", "In short.", "10.1000/own", 2020)
    assert paper.record is None
    assert " / ".join(lines(paper)) == (
        "A title / Abstract / In short. / 1 Methods / One two / three / four / Inner / five / Appendix / six"
        " / Figure 1 Seven. Eight."
    )


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>−3</sup> M H<sub>2</sub>O", "10^-3 M H2O"),
        ("10<sup>-</sup><sup>3</sup> and 10\n  <sup>-4</sup>", "10^-3 and 10^-4"),
        ("the 2<sup>nd</sup> <sup>13</sup>C", "the 2nd ^13C"),
        ("in 2010<sup><xref ref-type='bibr'>1</xref>,<xref ref-type='bibr'>2</xref></sup>", "in 2010 [1,2]"),
        ("in 2010<xref ref-type='bibr'>12</xref>", "in 2010 [12]"),
        ("4.5<xref ref-type='table-fn'>1</xref>", "4.5^1"),
        ("5&nbsp;&micro;m &alpha; R&D <![CDATA[a&b]]>", "5 µm α R&D a&b"),
        (
            "<inline-formula><alternatives><tex-math>x</tex-math><mml:math><mml:mfrac><mml:msup><mml:mn>10</mml:mn>"
            "<mml:mrow><mml:mo>-</mml:mo><mml:mn>3</mml:mn></mml:mrow></mml:msup><mml:msub><mml:mi>k</mml:mi>"
            "<mml:mi>B</mml:mi></mml:msub></mml:mfrac></mml:math></alternatives></inline-formula>",
            "(10^-3)/k_B",
        ),
        (r"<tex-math>\documentclass{minimal}\begin{document}$$\alpha^{2}$$\end{document}</tex-math>", "α^2"),
    ],
)
def test_inline_markup_keeps_its_meaning(jats, markup, text):
    assert lines(jats(f"<p>{markup}</p>"))[-1] == text


def test_a_table_lines_up_with_its_header_and_keeps_its_caption_and_notes(jats):
    paper = jats(
        "<table-wrap><label>Table 1</label><caption><p>Yields</p></caption><table><thead><tr><th rowspan='2'>Crop</th>"
        "<th colspan='2'>Yield</th></tr><tr><th>Wet</th><th>Dry</th></tr></thead><tbody><tr><td rowspan='2'>Oat</td>"
        "<td>1<break/>2</td><td>3</td></tr><tr><td colspan='2'>4</td></tr></tbody></table>"
        "<table-wrap-foot><fn><label>a</label><p>In tonnes.</p></fn></table-wrap-foot></table-wrap>"
    )
    assert tables(paper) == [
        Table("Table 1 Yields", ["Crop | Yield | Yield", "| Wet | Dry"], ["Oat | 1 2 | 3", "Oat | 4 |"])
    ]
    assert lines(paper)[-1] == "a In tonnes."


def test_entities_are_neither_fetched_nor_expanded(jats, tmp_path):
    (tmp_path / "private.txt").write_text("private words")
    prolog = f'<!DOCTYPE article [<!ENTITY a "expanded"><!ENTITY b SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    assert lines(jats("<p>&a; &b;</p>", prolog=prolog))[-1] == "&a; &b;"


def test_a_set_of_articles_gives_each_as_a_record(tmp_path):
    parts = [article("<p>x</p>", title="A"), article("<p>open"), article("<p>y</p>", title="C")]
    records = read("jats", tmp_path / "set.xml", f"<pmc-articleset>{''.join(parts)}</pmc-articleset>")
    assert (titles(records), records[0].record, len(reasons(records))) == (["A", "C"], "1", 1)


def test_an_article_without_its_body_is_no_full_text(tmp_path):
    [paper] = read("jats", tmp_path / "a.xml", article("").replace("<body></body>", ""))
    assert (paper.abstract, paper.blocks) == ("In short.", [])


def test_an_article_that_is_cut_off_is_unreadable(tmp_path):
    with pytest.raises(UnreadableError, match="cut off"):
        read("jats", tmp_path / "a.xml", article("<p>Half of it</p>")[:-25])


def test_tei_gives_its_own_details_text_and_tables(tmp_path):
    [paper] = read(
        "tei",
        tmp_path / "a.xml",
        """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>A title</title></titleStmt>
        <publicationStmt><date when="2020-01-02"/></publicationStmt><sourceDesc><biblStruct>
        <idno type="DOI">10.1000/own</idno></biblStruct></sourceDesc></fileDesc><profileDesc><abstract><p>In short.</p>
        </abstract></profileDesc></teiHeader><text><body><div><head>Methods</head><p><s>One.</s><s>10<hi
        rend="superscript">-3</hi></s></p></div><figure type="table"><head>Table 1:</head><label>1</label>
        <figDesc>Yields</figDesc><table><row><cell>Crop</cell><cell>t</cell></row><row><cell>Oat</cell><cell>4</cell>
        </row></table></figure></body><back><div><listBibl><biblStruct>Cited</biblStruct></listBibl></div>
        <div type="annex"><p>More.</p></div></back></text></TEI>""",
    )
    assert (paper.title, paper.abstract, paper.doi, paper.year) == ("A title", "In short.", "10.1000/own", 2020)
    assert lines(paper)[3:] == ["Methods", "One. 10^-3", "Table 1: Yields", "Crop | t", "Oat | 4", "More."]


@needs_corpus
@pytest.mark.parametrize(("reader", "folder"), [("jats", "jats"), ("tei", "other/tei")])
def test_real_articles_have_a_title_an_abstract_and_a_body(reader, folder):
    for path in (CORPUS / folder).iterdir():
        [paper] = read(reader, path)
        assert paper.title and len(paper.abstract) > 300 and len(paper.blocks) > 15, path
